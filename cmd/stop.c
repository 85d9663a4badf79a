#include "stop.h"

#include "clock.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

enum { INTERRUPT_EVERY_NS = 20 * 1000 * 1000 };

static _Atomic(ackline_consumer *) attached;
static _Atomic int64_t requested_at_ms = -1;
static atomic_bool failed;

/* Raises SIGALRM, which only a thread inside write_until_stop leaves unblocked. It repeats, since
 * one signal could come just before the write. */
static timer_t interrupter;

void stop_request(void) {
    int64_t never = -1;
    if (!atomic_compare_exchange_strong(&requested_at_ms, &never, clock_ms()))
        return;
    ackline_consumer *consumer = attached;
    if (consumer)
        ackline_stop(consumer);
    struct timespec period = {.tv_nsec = INTERRUPT_EVERY_NS};
    timer_settime(interrupter, 0, &(struct itimerspec){period, period}, NULL);
}

static void on_stop_signal(int number) {
    (void)number;
    int saved = errno;
    stop_request();
    errno = saved;
}

static void on_alarm(int number) {
    (void)number;
}

static void block_alarm(bool blocked) {
    sigset_t alarm;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    pthread_sigmask(blocked ? SIG_BLOCK : SIG_UNBLOCK, &alarm, NULL);
}

bool stop_init(void) {
    struct sigevent raise_alarm = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGALRM};
    if (timer_create(CLOCK_MONOTONIC, &raise_alarm, &interrupter) != 0)
        return false;
    block_alarm(true);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL);
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
    sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);

    struct sigaction stop = {.sa_handler = on_stop_signal, .sa_flags = SA_RESTART};
    sigaction(SIGTERM, &stop, NULL);
    sigaction(SIGINT, &stop, NULL);
    struct sigaction hangup;
    sigaction(SIGHUP, NULL, &hangup);
    bool under_nohup = hangup.sa_handler == SIG_IGN;
    if (!under_nohup)
        sigaction(SIGHUP, &stop, NULL);
    return true;
}

void stop_attach(ackline_consumer *consumer) {
    attached = consumer;
    if (stop_age_ms() >= 0)
        ackline_stop(consumer);
}

void stop_as_failed(void) {
    failed = true;
    stop_request();
}

bool stop_has_failed(void) {
    return failed;
}

int64_t stop_age_ms(void) {
    int64_t since = requested_at_ms;
    return since < 0 ? -1 : clock_ms() - since;
}

ssize_t write_until_stop(int fd, const void *bytes, size_t size) {
    block_alarm(false);
    ssize_t written = write(fd, bytes, size);
    int saved = errno;
    block_alarm(true);
    errno = saved;
    return written;
}

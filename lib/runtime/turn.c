/* Turns at the core. Nobody signals anybody by hand: the end of each turn looks at what the core
 * now has to offer, and wakes only a thread that has something to do and is not awake already. */
#include "kafka/message.h"
#include "runtime/consumer.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <time.h>

#define FREE_CHUNK 512

static struct timespec to_timespec(usec time) {
    return (struct timespec){.tv_sec = time / SECOND, .tv_nsec = time % SECOND * 1000};
}

void fd_wait(int fd, usec timeout) {
    struct timespec span = to_timespec(max64(timeout, 0));
    (void)ppoll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, &span, NULL);
}

static void catch_up(ackline_consumer *consumer, usec now) {
    core_set_time(consumer->core, now);
    usec stop_time = consumer->stop_time;
    if (stop_time)
        core_stop(consumer->core, stop_time);
}

void turn_begin(ackline_consumer *consumer) {
    pthread_mutex_lock(&consumer->lock);
    catch_up(consumer, clock_now());
}

/* For the turn that every record takes, where reading the clock is a third of the cost. */
void turn_begin_for(ackline_consumer *consumer, ackline_verdict verdict) {
    pthread_mutex_lock(&consumer->lock);
    bool exact = verdict != ACKLINE_DONE || core_times_acks(consumer->core);
    catch_up(consumer, exact ? clock_now() : clock_roughly());
}

bool is_finished(const ackline_consumer *consumer) {
    usec close_time = core_close_time(consumer->core);
    return close_time != NEVER && ((core_stopped(consumer->core) && !consumer->workers_running) ||
                                   clock_now() >= close_time);
}

static bool app_has_work(ackline_consumer *consumer) {
    if (has_events(consumer) || is_finished(consumer))
        return true;
    /* A polled batch ends at the next poll, and its commit may be waiting for that. */
    return consumer->way_in != WAY_RUN &&
           (consumer->polled.batch.open ||
            (!consumer->sink_full && core_batch_ready(consumer->core)));
}

struct calls {
    bool engine, app, worker, waiters;
};

static struct calls whom_to_wake(ackline_consumer *consumer) {
    struct core *core = consumer->core;
    struct calls calls = {
        .app = !consumer->app_signalled && app_has_work(consumer),
        .worker = consumer->workers_idle && !consumer->worker_called && core_batch_ready(core),
        .waiters = core_waiters_released(core),
    };
    /* Last, since asking about a batch can set a time for it. */
    calls.engine = core_wake_time(core) < consumer->engine_sleeps_until;

    consumer->app_signalled |= calls.app;
    consumer->worker_called |= calls.worker;
    if (calls.engine)
        consumer->engine_sleeps_until = 0;
    return calls;
}

static void wake(ackline_consumer *consumer, struct calls calls) {
    if (calls.engine)
        (void)eventfd_write(consumer->engine_fd, 1);
    if (calls.waiters)
        pthread_cond_broadcast(&consumer->committed);
    if (calls.worker)
        pthread_cond_signal(&consumer->work);
    if (calls.app)
        (void)eventfd_write(consumer->app_fd, 1);
}

void turn_end(ackline_consumer *consumer) {
    struct calls calls = whom_to_wake(consumer);
    pthread_mutex_unlock(&consumer->lock);
    wake(consumer, calls);
}

/* Ends the turn, waits, and begins another. */
void turn_wait(ackline_consumer *consumer, pthread_cond_t *condition, usec deadline) {
    wake(consumer, whom_to_wake(consumer));
    struct timespec until = to_timespec(deadline);
    if (deadline == NEVER)
        pthread_cond_wait(condition, &consumer->lock);
    else
        pthread_cond_timedwait(condition, &consumer->lock, &until);
    catch_up(consumer, clock_now());
}

/* Makes the descriptor unreadable, if there is nothing to do. */
void turn_rest_app_fd(ackline_consumer *consumer) {
    if (app_has_work(consumer))
        return;
    eventfd_t count = 0;
    (void)eventfd_read(consumer->app_fd, &count);
    consumer->app_signalled = false;
    /* That may have swallowed the write of an ackline_stop. */
    catch_up(consumer, clock_now());
}

void turn_wait_on_app_fd(ackline_consumer *consumer, usec deadline) {
    turn_rest_app_fd(consumer);
    deadline = min64(deadline, core_close_time(consumer->core));
    turn_end(consumer);
    fd_wait(consumer->app_fd, min64(deadline - clock_now(), 3600 * SECOND));
    turn_begin(consumer);
}

/* Freeing is a large part of the cost of a record, so it is done in chunks, outside the lock. */
void turn_free_spent(ackline_consumer *consumer) {
    void *payloads[FREE_CHUNK];
    for (size_t count = FREE_CHUNK; count == FREE_CHUNK;) {
        count = core_collect(consumer->core, payloads, FREE_CHUNK);
        if (count == 0)
            return;
        turn_end(consumer);
        message_free_all(payloads, count);
        turn_begin(consumer);
    }
}

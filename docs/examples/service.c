/* The minimal service made fit to deploy: on SIGTERM it drains, commits and leaves the group. */
#include <ackline.h>
#include <signal.h>
#include <stdio.h>

static ackline_consumer *_Atomic running;

static void stop(int signal) {
    (void)signal;
    ackline_stop(running);
}

static void log_event(const ackline_event *event, void *log) {
    if (event->level <= ACKLINE_LEVEL_INFO)
        fprintf(log, "%s\n", event->message);
}

static ackline_verdict handle(const ackline_record *record, void *out) {
    if (!record->value)
        return ACKLINE_DONE; /* a tombstone */
    fwrite(record->value, 1, record->value_size, out);
    fputc('\n', out);
    /* DONE lets the offset be committed, so the record must have left our buffers. */
    return fflush(out) || ferror(out) ? ACKLINE_RETRY : ACKLINE_DONE;
}

static ackline_status serve(ackline_consumer *consumer, ackline_error *error) {
    struct sigaction action = {.sa_handler = stop, .sa_flags = SA_RESTART};
    running = consumer;
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGINT, &action, NULL);
    ackline_status status = ackline_run(consumer, handle, stdout, error);
    running = NULL; /* a second signal must not reach a freed consumer */
    return status;
}

int main(void) {
    ackline_config *config = ackline_config_new();
    ackline_config_on_event(config, log_event, stderr);

    ackline_consumer *consumer = NULL;
    ackline_error error;
    bool failed = ackline_config_load(config, "service.conf", &error) ||
                  ackline_open(config, &consumer, &error) || serve(consumer, &error);
    if (failed)
        fprintf(stderr, "stopped: %s\n", error.message);
    ackline_free(consumer);
    ackline_config_free(config);
    return failed;
}

#include <ackline.h>
#include <stdio.h>

static ackline_verdict handle(const ackline_record *record, void *out) {
    return dprintf(fileno(out), "%zu B\n", record->value_size) > 0 ? ACKLINE_DONE : ACKLINE_RETRY;
}

static void log_event(const ackline_event *event, void *log) {
    if (event->level <= ACKLINE_LEVEL_WARNING)
        fprintf(log, "%s\n", event->message);
}

int main(void) {
    ackline_config *config = ackline_config_new();
    ackline_config_on_event(config, log_event, stderr);
    ackline_consumer *consumer = NULL;
    ackline_error error;
    if (ackline_config_load(config, "service.conf", &error) ||
        ackline_open(config, &consumer, &error) || ackline_run(consumer, handle, stdout, &error))
        fprintf(stderr, "stopped: %s\n", error.message);
    ackline_free(consumer);
    return 1; /* nothing calls ackline_stop, so only an error ends the run */
}

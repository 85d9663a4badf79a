/* A policy of your own, chosen in the config file like any other:
 *
 *     commit = { policy = "LULL"; time_ms = 200; count = 10000; };
 *
 * LULL suits records that come in bursts. It commits once a burst has been over for time_ms, or
 * after `count` records if it goes on. A policy never sees an offset, so it cannot lose one. */
#include "support.h"

static int64_t decide(const ackline_policy_input *input) {
    if (input->cause == ACKLINE_POLICY_TIME_PASSED || input->settled >= input->count)
        return ACKLINE_COMMIT_NOW;
    /* Each answer replaces the last, so the time comes only when nothing has settled since. */
    return input->now_ms + input->time_ms;
}

static const ackline_policy lull = {.size = sizeof lull, .name = "LULL", .decide = decide};

static ackline_verdict handle(const ackline_record *record, void *out) {
    fprintf(out, "%s: a record of %zu bytes\n", record->topic, record->value_size);
    return fflush(out) || ferror(out) ? ACKLINE_RETRY : ACKLINE_DONE;
}

int main(void) {
    ackline_config *config = ackline_config_new();
    ackline_config_on_event(config, log_event, stderr);

    ackline_consumer *consumer = NULL;
    ackline_error error;
    bool failed = ackline_config_add_policy(config, &lull, &error) ||
                  ackline_config_load(config, "service.conf", &error) ||
                  open_service(config, &consumer, &error) ||
                  ackline_run(consumer, handle, stdout, &error);
    return end_service(config, consumer, failed ? &error : NULL);
}

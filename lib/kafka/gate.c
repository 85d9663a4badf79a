#include "kafka/gate.h"

#include "kafka/conf.h"
#include "kafka/wire.h"

#include <string.h>
#include <sys/eventfd.h>
#include <syslog.h>

/* Time for librdkafka to act on a heartbeat's response, also on a busy machine. */
#define HEARTBEAT_HOLD (15 * MILLISECOND)

/* For the join that follows a revoke: librdkafka keeps joins a second apart, and wakes as rarely.
 */
#define REJOIN_WAIT (3 * SECOND)

void gate_sent(struct gate *gate, int16_t api) {
    if (api == JOIN_GROUP) {
        gate->closed = gate->expects_assignment = true;
        gate->join_sent_at = clock_now();
    }
}

void gate_answered(struct gate *gate, int16_t api) {
    if (api == HEARTBEAT || api == CONSUMER_GROUP_HEARTBEAT) {
        gate->heartbeat_answered_at = clock_now();
    } else if (api == SYNC_GROUP) {
        gate->closed = false;
        pthread_mutex_lock(&gate->wake_lock);
        if (gate->wake_fd >= 0)
            (void)eventfd_write(gate->wake_fd, 1);
        pthread_mutex_unlock(&gate->wake_lock);
    }
}

void gate_stop_waking(struct gate *gate) {
    pthread_mutex_lock(&gate->wake_lock);
    gate->wake_fd = -1;
    pthread_mutex_unlock(&gate->wake_lock);
}

/* librdkafka tells of its join state nowhere but in its debug log. The versions that need this are
 * all released, so the wording cannot change. */
static void ask_for_group_logs(struct gate *gate, rd_kafka_conf_t *conf) {
    char debug[256] = "";
    (void)rd_kafka_conf_get(conf, "debug", debug, &(size_t){sizeof debug});
    gate->hides_debug_logs = debug[0] == '\0';
    (void)rd_kafka_conf_set(conf, "debug", "+cgrp", NULL, 0);
}

void gate_init(struct gate *gate, rd_kafka_conf_t *conf, int wake_fd) {
    gate->wake_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    gate->wake_fd = wake_fd;
    gate->wary = rd_kafka_version() < 0x020a0000 &&
                 conf_starts_with(conf, "partition.assignment.strategy", "cooperative");
    if (gate->wary)
        ask_for_group_logs(gate, conf);
}

/* The text is as in "changed join state init -> wait-join (state up)". */
static void note_join_state(struct gate *gate, const char *text) {
    gate->about_to_join = strstr(text, " -> init (") || strstr(text, " -> wait-metadata (") ||
                          strstr(text, " -> wait-join (");
    /* The group's leader asks for metadata before it syncs. */
    if (strstr(text, " wait-join -> wait-metadata (") || strstr(text, " -> wait-sync ("))
        gate->ever_joined = true;
}

bool gate_takes_log(struct gate *gate, rd_kafka_event_t *event) {
    const char *facility = NULL;
    const char *text = NULL;
    int level = 0;
    if (!gate->wary || rd_kafka_event_log(event, &facility, &text, &level) != 0)
        return false;
    if (strcmp(facility, "CGRPJOINSTATE") == 0)
        note_join_state(gate, text);
    return gate->hides_debug_logs && level == LOG_DEBUG;
}

usec gate_opens_at(const struct gate *gate) {
    if (gate->closed || gate->about_to_join)
        return NEVER;
    if (gate->revoked_at > gate->join_sent_at && clock_now() < gate->revoked_at + REJOIN_WAIT)
        return gate->revoked_at + REJOIN_WAIT;
    /* A join can leave at once on that response, with its log line no earlier. */
    return gate->wary ? gate->heartbeat_answered_at + HEARTBEAT_HOLD : 0;
}

void gate_revoke_applied(struct gate *gate) {
    if (gate->join_sent_at)
        gate->revoked_at = clock_now();
}

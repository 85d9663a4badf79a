#include "kafka/gate.h"

#include <sys/eventfd.h>

/* Time for librdkafka to act on a response, also on a busy machine. */
#define OMEN_HOLD (15 * MILLISECOND)

/* librdkafka keeps joins a second apart; the rest is margin. */
#define JOIN_INTERVAL (1200 * MILLISECOND)

/* For the join that follows a revoke, which may have to sit out that interval. */
#define REJOIN_WAIT (3 * SECOND)

enum {
    METADATA = 3,
    OFFSET_COMMIT = 8,
    JOIN_GROUP = 11,
    HEARTBEAT = 12,
    SYNC_GROUP = 14,
    CONSUMER_GROUP_HEARTBEAT = 68
};

static rd_kafka_resp_err_t on_request(rd_kafka_t *kafka, int socket, const char *broker,
                                      int32_t broker_id, int16_t api, int16_t version, int32_t id,
                                      size_t size, void *context) {
    (void)kafka, (void)socket, (void)broker, (void)broker_id, (void)version, (void)id, (void)size;
    struct gate *gate = context;
    if (api == JOIN_GROUP) {
        gate->closed = gate->expects_assignment = gate->ever_joined = true;
        gate->join_sent_at = clock_now();
    } else if (api == SYNC_GROUP) {
        gate->ever_synced = true;
    } else if (api == OFFSET_COMMIT) {
        gate->commit_sent_at = clock_now();
    }
    return RD_KAFKA_RESP_ERR_NO_ERROR;
}

/* A heartbeat's response asks for a join, and a metadata response lets one go ahead. A join that
 * was put off for coming too soon leaves when anything next wakes librdkafka's main thread. */
static bool may_start_join(const struct gate *gate, int16_t api) {
    return api == HEARTBEAT || api == METADATA ||
           (api == OFFSET_COMMIT && gate->commit_sent_at < gate->join_sent_at + JOIN_INTERVAL);
}

static rd_kafka_resp_err_t on_response(rd_kafka_t *kafka, int socket, const char *broker,
                                       int32_t broker_id, int16_t api, int16_t version, int32_t id,
                                       size_t size, int64_t rtt, rd_kafka_resp_err_t error,
                                       void *context) {
    (void)kafka, (void)socket, (void)broker, (void)broker_id, (void)version, (void)id, (void)size,
        (void)rtt;
    struct gate *gate = context;
    if (!error && (api == HEARTBEAT || api == CONSUMER_GROUP_HEARTBEAT))
        gate->answers++;
    if (may_start_join(gate, api))
        gate->last_omen = clock_now();
    if (!error && api == SYNC_GROUP) {
        gate->closed = false;
        (void)eventfd_write(gate->wake_fd, 1);
    }
    return RD_KAFKA_RESP_ERR_NO_ERROR;
}

/* NOLINTBEGIN(readability-non-const-parameter): the signature is librdkafka's. */
static rd_kafka_resp_err_t on_new(rd_kafka_t *kafka, const rd_kafka_conf_t *conf, void *gate,
                                  char *why, size_t why_size) {
    (void)conf, (void)why, (void)why_size;
    rd_kafka_resp_err_t error =
        rd_kafka_interceptor_add_on_request_sent(kafka, "ackline", on_request, gate);
    return error
               ? error
               : rd_kafka_interceptor_add_on_response_received(kafka, "ackline", on_response, gate);
}
/* NOLINTEND(readability-non-const-parameter) */

bool gate_install(struct gate *gate, rd_kafka_conf_t *conf, int wake_fd) {
    gate->wake_fd = wake_fd;
    return !rd_kafka_conf_interceptor_add_on_new(conf, "ackline", on_new, gate);
}

/* We see a join only once it is sent, and a commit made just before that is queued behind it. Where
 * that would cost the assignment, commits wait a moment after any response that may start one. */
usec gate_opens_at(const struct gate *gate, bool cooperative) {
    if (gate->closed)
        return NEVER;
    if (gate->revoked_at > gate->join_sent_at && clock_now() < gate->revoked_at + REJOIN_WAIT)
        return gate->revoked_at + REJOIN_WAIT;
    return cooperative && rd_kafka_version() < 0x020a0000 ? gate->last_omen + OMEN_HOLD : 0;
}

void gate_revoke_applied(struct gate *gate) {
    if (gate->ever_joined)
        gate->revoked_at = clock_now();
}

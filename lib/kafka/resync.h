/* Asks for the assignment again after a heartbeat has timed out, under KIP-848.
 *
 * The coordinator tells of a change once, in the response to a heartbeat, and repeats it only to a
 * member that sends its whole state. librdkafka (seen in 2.14.1) sends that after a broken
 * connection, but not after a timeout. A partition granted in the lost response would then be read
 * by nobody until the group next changes, and one revoked in it would not move.
 *
 * No call asks for the whole state, short of leaving the group. So we break the connection, which
 * the timeout had just closed anyway, under the next heartbeat. */
#ifndef ACKLINE_KAFKA_RESYNC_H
#define ACKLINE_KAFKA_RESYNC_H

#include <librdkafka/rdkafka.h>
#include <stdatomic.h>

enum resync_state {
    RESYNC_IN_STEP,
    RESYNC_RESPONSE_LOST,
    RESYNC_ASKING, /* each heartbeat has the whole state, until one is answered */
};

struct resync {
    _Atomic enum resync_state state;
};

/* Of each such heartbeat, on librdkafka's threads. It reports some ends twice, to no harm. */
void resync_sent(const struct resync *resync, int socket);
void resync_ended(struct resync *resync, rd_kafka_resp_err_t error);

#endif

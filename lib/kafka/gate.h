/* Knows when the member is joining. A commit sent then carries the old generation, and before
 * librdkafka 2.10 its refusal costs the whole new assignment, over and over. The cooperative
 * protocol gives no event before a join, so we watch the requests themselves. Under KIP-848 there
 * are no joins, and the gate stays open. */
#ifndef ACKLINE_KAFKA_GATE_H
#define ACKLINE_KAFKA_GATE_H

#include "kafka/clock.h"

#include <librdkafka/rdkafka.h>
#include <stdatomic.h>
#include <stdbool.h>

/* Written by librdkafka's threads. */
struct gate {
    int wake_fd;
    atomic_bool closed;
    atomic_bool ever_joined, ever_synced;
    atomic_bool expects_assignment;
    atomic_uint_fast64_t answers; /* heartbeats answered */
    _Atomic usec join_sent_at, commit_sent_at, revoked_at;
    _Atomic usec last_omen; /* the last response that may be followed by a join */
};

bool gate_install(struct gate *gate, rd_kafka_conf_t *conf, int wake_fd);

usec gate_opens_at(const struct gate *gate, bool cooperative);

/* A join follows most revokes, though not that of a deleted topic, and a commit could slip in
 * before we saw it leave. */
void gate_revoke_applied(struct gate *gate);

#endif

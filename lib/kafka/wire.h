/* Shows the gate and the resync each request and its outcome, on librdkafka's own threads. */
#ifndef ACKLINE_KAFKA_WIRE_H
#define ACKLINE_KAFKA_WIRE_H

#include <librdkafka/rdkafka.h>
#include <stdbool.h>

/* The protocol's API keys. */
enum { JOIN_GROUP = 11, HEARTBEAT = 12, SYNC_GROUP = 14, CONSUMER_GROUP_HEARTBEAT = 68 };

struct client;

bool wire_watch(rd_kafka_conf_t *conf, struct client *client);

#endif

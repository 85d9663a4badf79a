#include "kafka/wire.h"

#include "kafka/handle.h"

static rd_kafka_resp_err_t on_request(rd_kafka_t *kafka, int socket, const char *broker,
                                      int32_t broker_id, int16_t api, int16_t version, int32_t id,
                                      size_t size, void *context) {
    (void)kafka, (void)broker, (void)broker_id, (void)version, (void)id, (void)size;
    struct client *client = context;
    gate_sent(&client->gate, api);
    if (api == CONSUMER_GROUP_HEARTBEAT)
        resync_sent(&client->resync, socket);
    return RD_KAFKA_RESP_ERR_NO_ERROR;
}

/* `error` is the client's own, such as a timeout. The broker's is in the body, which we never see.
 */
static rd_kafka_resp_err_t on_response(rd_kafka_t *kafka, int socket, const char *broker,
                                       int32_t broker_id, int16_t api, int16_t version, int32_t id,
                                       size_t size, int64_t rtt, rd_kafka_resp_err_t error,
                                       void *context) {
    (void)kafka, (void)socket, (void)broker, (void)broker_id, (void)version, (void)id, (void)size,
        (void)rtt;
    struct client *client = context;
    if (!error)
        gate_answered(&client->gate, api);
    if (api == CONSUMER_GROUP_HEARTBEAT)
        resync_ended(&client->resync, error);
    return RD_KAFKA_RESP_ERR_NO_ERROR;
}

/* NOLINTBEGIN(readability-non-const-parameter): the signature is librdkafka's. */
static rd_kafka_resp_err_t on_new(rd_kafka_t *kafka, const rd_kafka_conf_t *conf, void *client,
                                  char *why, size_t why_size) {
    (void)conf, (void)why, (void)why_size;
    rd_kafka_resp_err_t error =
        rd_kafka_interceptor_add_on_request_sent(kafka, "ackline", on_request, client);
    if (error)
        return error;
    return rd_kafka_interceptor_add_on_response_received(kafka, "ackline", on_response, client);
}
/* NOLINTEND(readability-non-const-parameter) */

bool wire_watch(rd_kafka_conf_t *conf, struct client *client) {
    return !rd_kafka_conf_interceptor_add_on_new(conf, "ackline", on_new, client);
}

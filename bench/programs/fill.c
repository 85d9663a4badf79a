/* Writes the same number of 100-byte records to each partition of a topic. */
#include "client.h"
#include "common.h"

#include <inttypes.h>
#include <stdio.h>

enum { VALUE_BYTES = 100, WAIT_MS = 10, FLUSH_MS = 120000 };

static void on_delivery(rd_kafka_t *kafka, const rd_kafka_message_t *message, void *context) {
    (void)kafka, (void)context;
    client_check(message->err, "write a record");
}

static void produce(rd_kafka_t *kafka, rd_kafka_topic_t *topic, int32_t partition, int64_t index,
                    int64_t keys) {
    char value[VALUE_BYTES + 1];
    char key[24];
    snprintf(value, sizeof value, "%0*" PRId64, VALUE_BYTES, index);
    int key_size = keys ? snprintf(key, sizeof key, "k%" PRId64, index % keys) : 0;
    while (rd_kafka_produce(topic, partition, RD_KAFKA_MSG_F_COPY, value, VALUE_BYTES,
                            keys ? key : NULL, (size_t)key_size, NULL)) {
        if (rd_kafka_last_error() != RD_KAFKA_RESP_ERR__QUEUE_FULL)
            client_check(rd_kafka_last_error(), "write a record");
        rd_kafka_poll(kafka, WAIT_MS);
    }
}

int main(int argc, char **argv) {
    if (argc != 7)
        die("usage: BROKERS TOPIC PARTITIONS RECORDS_EACH KEYS BATCH_BYTES");
    int64_t partitions = number(argv[3]);
    int64_t each = number(argv[4]);
    int64_t keys = number(argv[5]);
    rd_kafka_conf_t *conf = client_conf(argv[1]);
    client_set(conf, "batch.size", argv[6]);
    client_set(conf, "linger.ms", "100");
    /* A retry must not write a record twice: the checks count on the offsets. */
    client_set(conf, "enable.idempotence", "true");
    rd_kafka_conf_set_dr_msg_cb(conf, on_delivery);
    rd_kafka_t *kafka = client_new(RD_KAFKA_PRODUCER, conf);
    rd_kafka_topic_t *topic = rd_kafka_topic_new(kafka, argv[2], NULL);
    if (!topic)
        client_check(rd_kafka_last_error(), "name the topic");

    for (int32_t partition = 0; partition < partitions; partition++)
        for (int64_t i = 0; i < each; i++)
            produce(kafka, topic, partition, i, keys);
    client_check(rd_kafka_flush(kafka, FLUSH_MS), "write the records");
    rd_kafka_topic_destroy(topic);
    rd_kafka_destroy(kafka);
    return 0;
}

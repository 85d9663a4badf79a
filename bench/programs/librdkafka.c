/* The contenders that are plain librdkafka. */
#include "client.h"
#include "common.h"
#include "meter.h"

#include <string.h>

static const char usage[] = "usage: " JOB_USAGE " LOOP [PROPERTY=VALUE]...\n"
                            "  bare    poll up to 500 records, then free them; never commit\n"
                            "  auto    poll one, free one; librdkafka commits every 5 s\n"
                            "  record  poll one, commit it and wait";

enum { CHUNK = 500, WAIT_MS = 100 };

static rd_kafka_message_t *next(rd_kafka_t *kafka, int timeout_ms) {
    rd_kafka_message_t *message = rd_kafka_consumer_poll(kafka, timeout_ms);
    if (message && message->err)
        die("%s", rd_kafka_message_errstr(message));
    return message;
}

/* True for the last record. */
static bool handle(struct meter *meter, const rd_kafka_message_t *message) {
    meter_delivered(meter);
    return meter_handled(meter, message->partition, message->offset);
}

/* The broker's thread allocates each message and this one frees it. Freeing a chunk at a time
 * keeps the two from taking turns at the allocator, which is worth half as much speed again. */
static void loop_bare(rd_kafka_t *kafka, struct meter *meter) {
    rd_kafka_message_t *chunk[CHUNK];
    for (bool done = false; !done;) {
        size_t count = 0;
        while (!done && count < CHUNK && (chunk[count] = next(kafka, count ? 0 : WAIT_MS)))
            done = handle(meter, chunk[count++]);
        for (size_t i = 0; i < count; i++)
            rd_kafka_message_destroy(chunk[i]);
    }
}

static void loop_singly(rd_kafka_t *kafka, struct meter *meter, bool commit) {
    for (bool done = false; !done;) {
        rd_kafka_message_t *message = next(kafka, WAIT_MS);
        if (!message)
            continue;
        done = handle(meter, message);
        if (commit) {
            client_check(rd_kafka_commit_message(kafka, message, 0), "commit");
            meter->commits++;
            meter_confirmed(meter, message->partition, message->offset + 1);
        }
        rd_kafka_message_destroy(message);
    }
}

static void on_auto_commit(rd_kafka_t *kafka, rd_kafka_resp_err_t code,
                           rd_kafka_topic_partition_list_t *offsets, void *context) {
    (void)kafka;
    struct meter *meter = context;
    if (code == RD_KAFKA_RESP_ERR__NO_OFFSET)
        return;
    client_check(code, "commit");
    meter->commits++;
    for (int i = 0; i < offsets->cnt; i++)
        meter_confirmed(meter, offsets->elems[i].partition, offsets->elems[i].offset);
}

static rd_kafka_t *subscribe(struct meter *meter, bool auto_commit, char **properties) {
    rd_kafka_conf_t *conf = client_conf(meter->job.brokers);
    client_set(conf, "group.id", meter->job.group);
    client_set(conf, "auto.offset.reset", "earliest");
    client_set(conf, "enable.auto.commit", auto_commit ? "true" : "false");
    client_set(conf, "enable.auto.offset.store", auto_commit ? "true" : "false");
    rd_kafka_conf_set_opaque(conf, meter);
    if (auto_commit)
        rd_kafka_conf_set_offset_commit_cb(conf, on_auto_commit);
    for (; *properties; properties++) {
        char *value = strchr(*properties, '=');
        if (!value)
            die("%s", usage);
        *value++ = '\0';
        client_set(conf, *properties, value);
    }

    rd_kafka_t *kafka = client_new(RD_KAFKA_CONSUMER, conf);
    rd_kafka_poll_set_consumer(kafka);
    rd_kafka_topic_partition_list_t *topics = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(topics, meter->job.topic, RD_KAFKA_PARTITION_UA);
    client_check(rd_kafka_subscribe(kafka, topics), "subscribe");
    rd_kafka_topic_partition_list_destroy(topics);
    return kafka;
}

int main(int argc, char **argv) {
    const char *loop = argc > 1 + JOB_ARGUMENTS ? argv[1 + JOB_ARGUMENTS] : "";
    bool bare = strcmp(loop, "bare") == 0;
    bool auto_commit = strcmp(loop, "auto") == 0;
    if (!bare && !auto_commit && strcmp(loop, "record") != 0)
        die("%s", usage);

    struct meter *meter = meter_new(argv + 1);
    rd_kafka_t *kafka = subscribe(meter, auto_commit, argv + 2 + JOB_ARGUMENTS);
    if (bare)
        loop_bare(kafka, meter);
    else
        loop_singly(kafka, meter, !auto_commit);
    client_check(rd_kafka_consumer_close(kafka), "close");
    rd_kafka_destroy(kafka);
    meter_report(meter);
    meter_free(meter);
    return 0;
}

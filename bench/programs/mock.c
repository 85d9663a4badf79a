/* Runs librdkafka's mock cluster until stdin ends. It prints its address, then a line for each of:
 *   topic NAME PARTITIONS
 *   rtt MILLISECONDS
 *   committed GROUP TOPIC PARTITIONS    answered with each partition's offset */
#include "client.h"
#include "common.h"

#include <inttypes.h>
#include <librdkafka/rdkafka_mock.h>
#include <stdio.h>

enum { BROKER_ID = 1, PATIENCE_MS = 60000 };

/* The witness that reads a real cluster cannot talk to this one. */
static void print_committed(const char *brokers, const char *group, const char *topic,
                            int32_t partitions) {
    rd_kafka_conf_t *conf = client_conf(brokers);
    client_set(conf, "group.id", group);
    client_set(conf, "enable.auto.commit", "false");
    rd_kafka_t *kafka = client_new(RD_KAFKA_CONSUMER, conf);
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new(partitions);
    rd_kafka_topic_partition_list_add_range(list, topic, 0, partitions - 1);
    client_check(rd_kafka_committed(kafka, list, PATIENCE_MS), "read the offsets");
    for (int32_t i = 0; i < partitions; i++)
        printf("%" PRId64 " ", rd_kafka_topic_partition_list_find(list, topic, i)->offset);
    rd_kafka_topic_partition_list_destroy(list);
    rd_kafka_destroy(kafka);
}

static void obey(rd_kafka_mock_cluster_t *mock, const char *line) {
    char first[256];
    char second[256];
    char third[16];
    if (sscanf(line, "committed %255s %255s %15s", first, second, third) == 3)
        print_committed(rd_kafka_mock_cluster_bootstraps(mock), first, second,
                        (int32_t)number(third));
    else if (sscanf(line, "topic %255s %255s", first, second) == 2)
        client_check(rd_kafka_mock_topic_create(mock, first, (int)number(second), 1),
                     "create a topic");
    else if (sscanf(line, "rtt %15s", first) == 1)
        client_check(rd_kafka_mock_broker_set_rtt(mock, BROKER_ID, (int)number(first)),
                     "set the round trip");
    else
        die("not a command: %s", line);
}

int main(void) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    rd_kafka_t *kafka = client_new(RD_KAFKA_PRODUCER, client_conf(NULL));
    rd_kafka_mock_cluster_t *mock = rd_kafka_mock_cluster_new(kafka, 1);
    if (!mock)
        die("cannot start the mock cluster");
    puts(rd_kafka_mock_cluster_bootstraps(mock));
    for (char line[1024]; fgets(line, sizeof line, stdin); puts(""))
        obey(mock, line);
    rd_kafka_mock_cluster_destroy(mock);
    rd_kafka_destroy(kafka);
    return 0;
}

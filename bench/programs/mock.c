/* Runs librdkafka's mock cluster until stdin ends. It prints its address, then answers "ok" to
 * each line of "topic NAME PARTITIONS" or "rtt MILLISECONDS". */
#include "client.h"
#include "common.h"

#include <librdkafka/rdkafka_mock.h>
#include <stdio.h>

enum { BROKER_ID = 1 };

static void obey(rd_kafka_mock_cluster_t *mock, const char *line) {
    char first[256];
    char second[16];
    if (sscanf(line, "topic %255s %15s", first, second) == 2)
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
    for (char line[512]; fgets(line, sizeof line, stdin); puts("ok"))
        obey(mock, line);
    rd_kafka_mock_cluster_destroy(mock);
    rd_kafka_destroy(kafka);
    return 0;
}

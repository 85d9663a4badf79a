/* Measures R: prints the median time, in seconds, of a commit that waits for its answer. */
#include "client.h"
#include "common.h"

#include <stdio.h>
#include <stdlib.h>

/* The first ones find the coordinator and connect to it. */
enum { UNTIMED = 2 };

int main(int argc, char **argv) {
    if (argc != 5 || number(argv[4]) == 0)
        die("usage: BROKERS GROUP TOPIC COMMITS");
    rd_kafka_conf_t *conf = client_conf(argv[1]);
    client_set(conf, "group.id", argv[2]);
    client_set(conf, "enable.auto.commit", "false");
    rd_kafka_t *kafka = client_new(RD_KAFKA_CONSUMER, conf);
    rd_kafka_topic_partition_list_t *offsets = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(offsets, argv[3], 0);

    size_t count = (size_t)number(argv[4]);
    int64_t *times = allocate(UNTIMED + count, sizeof *times);
    for (size_t i = 0; i < UNTIMED + count; i++) {
        offsets->elems[0].offset = (int64_t)i;
        int64_t start = now_ns();
        client_check(rd_kafka_commit(kafka, offsets, 0), "commit");
        times[i] = now_ns() - start;
    }
    printf("%.6f\n", (double)percentile(times + UNTIMED, count, 50) / NANOS_PER_SECOND);

    free(times);
    rd_kafka_topic_partition_list_destroy(offsets);
    rd_kafka_destroy(kafka);
    return 0;
}

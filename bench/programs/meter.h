/* Measures one run from inside the contender. The Java and Go peers each have its twin. */
#ifndef BENCH_METER_H
#define BENCH_METER_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What every contender is told, as its first arguments. */
#define JOB_USAGE "BROKERS GROUP TOPIC PARTITIONS RECORDS"
enum { JOB_ARGUMENTS = 5 };

struct job {
    const char *brokers, *group, *topic;
    int64_t partitions;
    int64_t records; /* how many to handle, from the start of the topic */
};

struct meter {
    struct job job;
    atomic_bool started;
    _Atomic int64_t handled, offset_sum;
    int64_t first_ns, last_ns, first_cpu_ns, last_cpu_ns;

    /* Reading the clock for every record would slow a fast run, so only the offsets that are
     * multiples of 1 << shift are timed from ack to confirmation. */
    int shift;
    struct lane *lanes;
    int64_t *latencies;
    size_t latency_count;

    int64_t confirmed, commits, worst_replay;
};

struct meter *meter_new(char **arguments);
void meter_free(struct meter *meter);

/* Before and after the work on a record, from any thread. The second is true for the last one. */
void meter_delivered(struct meter *meter);
bool meter_handled(struct meter *meter, int32_t partition, int64_t offset);

/* From one thread. */
void meter_confirmed(struct meter *meter, int32_t partition, int64_t offset);

/* One line of JSON on stdout. */
void meter_report(struct meter *meter);

#endif

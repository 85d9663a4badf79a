#include "meter.h"

#include "common.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_SAMPLES = 8192 };

/* One partition. Its offsets start at 0 and have no gaps. */
struct lane {
    int64_t *acked_ns;
    int64_t next_sample;
    int64_t confirmed;
};

struct meter *meter_new(char **arguments) {
    struct meter *meter = allocate(1, sizeof *meter);
    struct job *job = &meter->job;
    *job = (struct job){arguments[0], arguments[1], arguments[2], number(arguments[3]),
                        number(arguments[4])};
    while (job->records >> meter->shift > MOST_SAMPLES)
        meter->shift++;

    /* Any one partition may supply all the records. Pages that stay untouched cost nothing. */
    size_t partitions = (size_t)job->partitions;
    int64_t *times = allocate(partitions * (MOST_SAMPLES + 1), sizeof *times);
    meter->lanes = allocate(partitions, sizeof *meter->lanes);
    meter->lanes[0].acked_ns = times;
    for (size_t i = 1; i < partitions; i++)
        meter->lanes[i].acked_ns = times + i * (MOST_SAMPLES + 1);
    meter->latencies = allocate(MOST_SAMPLES + 1 + partitions, sizeof *meter->latencies);
    return meter;
}

void meter_free(struct meter *meter) {
    free(meter->lanes[0].acked_ns);
    free(meter->lanes);
    free(meter->latencies);
    free(meter);
}

void meter_delivered(struct meter *meter) {
    if (atomic_load_explicit(&meter->started, memory_order_relaxed) ||
        atomic_exchange(&meter->started, true))
        return;
    meter->first_cpu_ns = cpu_ns();
    meter->first_ns = now_ns();
}

bool meter_handled(struct meter *meter, int32_t partition, int64_t offset) {
    if (partition >= meter->job.partitions || offset >= meter->job.records)
        die("offset %" PRId64 " of partition %" PRId32 " is outside the job", offset, partition);
    int64_t sample = offset >> meter->shift;
    if (sample << meter->shift == offset)
        meter->lanes[partition].acked_ns[sample] = now_ns();

    meter->offset_sum += offset;
    if (++meter->handled != meter->job.records)
        return false;
    meter->last_ns = now_ns();
    meter->last_cpu_ns = cpu_ns();
    return true;
}

void meter_confirmed(struct meter *meter, int32_t partition, int64_t offset) {
    int64_t now = now_ns();
    struct lane *lane = &meter->lanes[partition];
    if (offset <= lane->confirmed)
        return;
    int64_t replay = meter->handled - meter->confirmed;
    if (replay > meter->worst_replay)
        meter->worst_replay = replay;
    meter->confirmed += offset - lane->confirmed;
    lane->confirmed = offset;
    if (meter->confirmed > meter->handled)
        die("more records are confirmed than were handled");
    while (lane->next_sample << meter->shift < offset)
        meter->latencies[meter->latency_count++] = now - lane->acked_ns[lane->next_sample++];
}

static void print_seconds(const char *name, int64_t ns) {
    printf(", \"%s\": %.6f", name, (double)ns / NANOS_PER_SECOND);
}

/* The loader only warns when it cannot preload a library, so the harness asks what came of it. */
static const char *allocator(void) {
    return dlsym(RTLD_DEFAULT, "mi_version") ? "mimalloc" : "glibc";
}

void meter_report(struct meter *meter) {
    printf("{\"records\": %" PRId64 ", \"offset_sum\": %" PRId64 ", \"allocator\": \"%s\"",
           (int64_t)meter->handled, (int64_t)meter->offset_sum, allocator());
    print_seconds("seconds", meter->last_ns - meter->first_ns);
    print_seconds("cpu_seconds", meter->last_cpu_ns - meter->first_cpu_ns);
    if (meter->latency_count) {
        print_seconds("p50", percentile(meter->latencies, meter->latency_count, 50));
        print_seconds("p99", percentile(meter->latencies, meter->latency_count, 99));
        printf(", \"commits\": %" PRId64 ", \"worst_replay\": %" PRId64, meter->commits,
               meter->worst_replay);
    }
    puts("}");
}

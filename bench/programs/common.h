/* What all the programs of the benchmark share. They exit on any failure, after naming it. */
#ifndef BENCH_COMMON_H
#define BENCH_COMMON_H

#include <stddef.h>
#include <stdint.h>
#include <time.h>

#define NANOS_PER_MICRO INT64_C(1000)
#define NANOS_PER_SECOND INT64_C(1000000000)

_Noreturn void die(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Zeroed. */
void *allocate(size_t count, size_t size);

/* A whole number from 0 up. */
int64_t number(const char *text);

int64_t now_ns(void);
int64_t cpu_ns(void);
struct timespec timespec_of(int64_t ns);
void sleep_ns(int64_t ns);

/* Sorts `values`, of which there must be some. */
int64_t percentile(int64_t *values, size_t count, size_t percent);

#endif

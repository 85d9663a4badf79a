/* Threads that only sleep: the most that as many workers with a sleeping handler could do. */
#include "common.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

struct work {
    _Atomic int64_t left;
    int64_t sleep_ns;
};

static void *sleeper(void *context) {
    struct work *work = context;
    while (work->left-- > 0)
        sleep_ns(work->sleep_ns);
    return NULL;
}

int main(int argc, char **argv) {
    if (argc != 4)
        die("usage: SLEEPS THREADS SLEEP_US");
    int64_t sleeps = number(argv[1]);
    size_t count = (size_t)number(argv[2]);
    struct work work = {sleeps, number(argv[3]) * NANOS_PER_MICRO};
    pthread_t *threads = allocate(count, sizeof *threads);

    int64_t start = now_ns();
    for (size_t i = 0; i < count; i++)
        if (pthread_create(&threads[i], NULL, sleeper, &work))
            die("cannot start a thread");
    for (size_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    printf("{\"records\": %" PRId64 ", \"seconds\": %.6f, \"cpu_seconds\": %.6f}\n", sleeps,
           (double)(now_ns() - start) / NANOS_PER_SECOND, (double)cpu_ns() / NANOS_PER_SECOND);
    free(threads);
    return 0;
}

/* The one clock of everything outside the core. */
#ifndef ACKLINE_KAFKA_CLOCK_H
#define ACKLINE_KAFKA_CLOCK_H

#include "core/base.h"

#include <time.h>

/* Async-signal-safe. */
static inline usec clock_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * SECOND + now.tv_nsec / 1000;
}

#endif

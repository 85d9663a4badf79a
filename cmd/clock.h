#ifndef ACKLINE_CMD_CLOCK_H
#define ACKLINE_CMD_CLOCK_H

#include <stdint.h>
#include <time.h>

/* Monotonic, and safe in a signal handler. */
static inline int64_t clock_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

#endif

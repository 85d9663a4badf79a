/* A fuzz target defines LLVMFuzzerTestOneInput, and is linked with libFuzzer or with replay.c. */
#ifndef ACKLINE_TESTS_FUZZ_H
#define ACKLINE_TESTS_FUZZ_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

/* Returns 0. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Unlike assert, it holds in every build type. */
#define REQUIRE(condition) fuzz_require((condition), #condition, __FILE__, __LINE__)

static inline void fuzz_require(bool holds, const char *condition, const char *file, int line) {
    if (holds)
        return;
    (void)fprintf(stderr, "%s:%d: broken: %s\n", file, line, condition);
    abort();
}

#endif

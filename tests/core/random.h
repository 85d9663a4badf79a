/* Seeded numbers for property tests, whose loop index is the seed. */
#ifndef ACKLINE_TESTS_RANDOM_H
#define ACKLINE_TESTS_RANDOM_H

#include <check.h>
#include <stdint.h>

/* ck_assert writes to a file even when it passes, which is too slow for millions. */
#define REQUIRE(condition) ((condition) ? (void)0 : (void)ck_abort_msg("%s", #condition))

static inline int below(uint64_t *random, int limit) {
    *random = *random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (int)((*random >> 33) % (uint64_t)limit);
}

#endif

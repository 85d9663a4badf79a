/* How many offsets one checkpoint of the default size spans. Prints the figures in
 * docs/checkpoint-format.md. */
#include "sample.h"
#include "suite.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIZE = 4096, SEEDS = 100 };

/* Each block of offsets is open, as a whole, with a chance of one in `one_in`. */
static const struct pattern {
    uint64_t one_in;
    int64_t block;
    int64_t target;
} patterns[] = {
    {2, 1, 26000},      {10, 1, 54000},     {100, 1, 315000},
    {1000, 1, 2200000}, {10, 100, 1000000}, {100, 500, 40000000},
};

static void fill(ackline_range *ranges, size_t count, struct pattern pattern, uint64_t seed) {
    uint64_t threshold = UINT64_MAX / pattern.one_in;
    int64_t at = 0;
    for (size_t i = 0; i < count; i++) {
        do
            at += pattern.block;
        while (random_next(&seed) < threshold);
        ranges[i].start = at;
        do
            at += pattern.block;
        while (random_next(&seed) >= threshold);
        ranges[i].end = at;
    }
}

static int64_t span_of(const ackline_range *ranges, size_t count) {
    size_t fits = 1;
    for (size_t too_many = count + 1; too_many - fits > 1;) {
        size_t middle = fits + (too_many - fits) / 2;
        if (checkpoint_size(0, ranges, middle) <= SIZE)
            fits = middle;
        else
            too_many = middle;
    }
    return ranges[fits - 1].end;
}

static int compare_spans(const void *a, const void *b) {
    int64_t left = *(const int64_t *)a;
    int64_t right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

START_TEST(full_checkpoint_spans_its_target_on_95_seeds_in_100) {
    struct pattern pattern = patterns[_i];
    /* Where open offsets are rare, a few thousand ranges are more than fit. */
    size_t count = pattern.one_in < 100 ? checkpoint_most_ranges(SIZE) : 4000;
    ackline_range *ranges = calloc(count, sizeof *ranges);
    ck_assert_ptr_nonnull(ranges);
    int64_t spans[SEEDS];
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        fill(ranges, count, pattern, seed);
        spans[seed] = span_of(ranges, count);
        ck_assert_int_lt(spans[seed], ranges[count - 1].end);
    }
    free(ranges);

    qsort(spans, SEEDS, sizeof *spans, compare_spans);
    printf("1 in %" PRIu64 " open, in blocks of %" PRId64 ": median %" PRId64
           ", 95 in 100 reach %" PRId64 ", lowest %" PRId64 "\n",
           pattern.one_in, pattern.block, spans[SEEDS / 2], spans[SEEDS / 20], spans[0]);
    ck_assert_int_eq(fflush(stdout), 0);
    /* Not the lowest: an unlucky draw simply has more open offsets to describe. */
    ck_assert_int_ge(spans[SEEDS / 20], pattern.target);
}
END_TEST

Suite *test_suite(void) {
    TCase *tests = tcase_create("span");
    tcase_set_timeout(tests, 120);
    tcase_add_loop_test(tests, full_checkpoint_spans_its_target_on_95_seeds_in_100, 0,
                        sizeof patterns / sizeof *patterns);
    Suite *suite = suite_create("checkpoint");
    suite_add_tcase(suite, tests);
    return suite;
}

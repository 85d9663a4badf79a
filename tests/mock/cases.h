/* A program whose cases spend most of their time waiting, above all for the mock cluster's first
 * join of 3 s, and so run at the same time. Each has its own process, cluster and scene.
 * An argument picks the cases that have it in their names. */
#ifndef ACKLINE_TESTS_CASES_H
#define ACKLINE_TESTS_CASES_H

#include <check.h>

#define LENGTH(array) ((int)(sizeof(array) / sizeof *(array)))

/* Each program defines it, and calls the two below. */
void add_cases(void);

void add_case(const TTest *test);

/* One case for each `_i` below `count`. */
void add_loop(const TTest *test, int count);

#endif

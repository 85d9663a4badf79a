/* Each test program defines one suite, and support/main.c runs it. */
#ifndef ACKLINE_TESTS_SUITE_H
#define ACKLINE_TESTS_SUITE_H

#include <check.h>

Suite *test_suite(void);

#endif

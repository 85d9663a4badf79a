/* Stands between the library and what it needs of the system: memory, threads and descriptors.
 * Calls by the tests, check and librdkafka do not come through here. */
#ifndef ACKLINE_TESTS_FAULTS_H
#define ACKLINE_TESTS_FAULTS_H

#include <stdbool.h>

/* Fails the library's request number `number` from now, counted from 1. If it is `lasting`, every
 * later one fails too. */
void fail_request(int number, bool lasting);

/* Ends that, and returns whether a request failed. */
bool heal(void);

#endif

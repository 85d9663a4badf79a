#include "faults.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>

static atomic_int requests, first_failure;
static atomic_bool failure_lasts, failed;

void fail_request(int number, bool lasting) {
    requests = 0;
    failed = false;
    failure_lasts = lasting;
    first_failure = number;
}

bool heal(void) {
    first_failure = 0;
    return failed;
}

static bool fails(void) {
    int first = first_failure;
    int number = ++requests;
    if (!first || number < first || (number > first && !failure_lasts))
        return false;
    failed = true;
    return true;
}

#define WRAP(type, name, parameters, arguments, failure)                                           \
    type wrap_##name parameters __asm__("__wrap_" #name);                                          \
    type wrap_##name parameters {                                                                  \
        if (!fails())                                                                              \
            return name arguments;                                                                 \
        errno = ENOMEM;                                                                            \
        return failure;                                                                            \
    }

WRAP(void *, malloc, (size_t size), (size), NULL)
WRAP(void *, calloc, (size_t count, size_t size), (count, size), NULL)
WRAP(void *, realloc, (void *block, size_t size), (block, size), NULL)
WRAP(char *, strdup, (const char *text), (text), NULL)
WRAP(char *, strndup, (const char *text, size_t size), (text, size), NULL)
WRAP(FILE *, open_memstream, (char **text, size_t *size), (text, size), NULL)
WRAP(int, eventfd, (unsigned count, int flags), (count, flags), -1)
WRAP(int, pthread_create,
     (pthread_t * thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument),
     (thread, attributes, run, argument), EAGAIN)

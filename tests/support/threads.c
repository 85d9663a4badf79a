/* Lets the sanitizers see librdkafka's threads.
 *
 * Debian's librdkafka uses C11 threads. glibc builds those on its inner pthread functions, which a
 * sanitizer cannot intercept. ThreadSanitizer crashes on a thread that it has never heard of, and
 * LeakSanitizer takes what only such a thread points to for a leak. These definitions take the
 * place of glibc's and go through the public ones. */
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <threads.h>

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

struct launch {
    thrd_start_t body;
    void *argument;
};

static void *run_thread(void *argument) {
    struct launch launch = *(struct launch *)argument;
    free(argument);
    return (void *)(intptr_t)launch.body(launch.argument); /* NOLINT(performance-no-int-to-ptr) */
}

int thrd_create(thrd_t *thread, thrd_start_t body, void *argument) {
    struct launch *launch = malloc(sizeof *launch);
    if (!launch)
        return thrd_nomem;
    *launch = (struct launch){body, argument};
    int error = pthread_create(thread, NULL, run_thread, launch);
    if (error)
        free(launch);
    return error ? thrd_error : thrd_success;
}

int thrd_join(thrd_t thread, int *result) {
    void *returned = NULL;
    int error = pthread_join(thread, &returned);
    if (result)
        *result = (int)(intptr_t)returned;
    return error ? thrd_error : thrd_success;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

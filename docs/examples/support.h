/* The logging and signals of service.c, so that each other example shows only its own idea. */
#ifndef SUPPORT_H
#define SUPPORT_H

#include <ackline.h>
#include <signal.h>
#include <stdio.h>

static ackline_consumer *_Atomic running;

static inline void stop(int signal) {
    (void)signal;
    ackline_stop(running);
}

static inline void log_event(const ackline_event *event, void *log) {
    if (event->level <= ACKLINE_LEVEL_INFO)
        fprintf(log, "%s\n", event->message);
}

/* ackline_open, for a consumer that SIGTERM and SIGINT stop. */
static inline ackline_status open_service(const ackline_config *config, ackline_consumer **consumer,
                                          ackline_error *error) {
    ackline_status status = ackline_open(config, consumer, error);
    struct sigaction action = {.sa_handler = stop, .sa_flags = SA_RESTART};
    running = *consumer;
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGINT, &action, NULL);
    return status;
}

/* Reports `error` unless it is NULL, frees the rest, and returns the exit status. */
static inline int end_service(ackline_config *config, ackline_consumer *consumer,
                              const ackline_error *error) {
    if (error)
        fprintf(stderr, "stopped: %s\n", error->message);
    running = NULL;
    ackline_free(consumer);
    ackline_config_free(config);
    return error ? 1 : 0;
}

#endif

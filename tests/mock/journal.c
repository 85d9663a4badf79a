/* The events that the consumer raised. */
#include "scene.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_EVENTS 4096

void (*on_event)(const ackline_event *event);

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static ackline_event events[MOST_EVENTS];
static int event_count;

void note_event(const ackline_event *event, void *context) {
    (void)context;
    if (on_event)
        on_event(event);
    ck_assert(event->message && *event->message && !strchr(event->message, '\n'));

    pthread_mutex_lock(&lock);
    ck_assert_int_lt(event_count, MOST_EVENTS);
    ackline_event *copy = &events[event_count++];
    *copy = *event;
    copy->message = strdup(event->message);
    copy->topic = event->topic ? strdup(event->topic) : NULL;
    pthread_mutex_unlock(&lock);
}

void forget_events(void) {
    pthread_mutex_lock(&lock);
    for (; event_count; event_count--) {
        free((void *)events[event_count - 1].message);
        free((void *)events[event_count - 1].topic);
    }
    pthread_mutex_unlock(&lock);
}

void print_events(void) {
    pthread_mutex_lock(&lock);
    for (int i = event_count > 20 ? event_count - 20 : 0; i < event_count; i++)
        fprintf(stderr, "  event %d: %s\n", i, events[i].message);
    pthread_mutex_unlock(&lock);
}

static int find_events(ackline_event_type type, const char *text, const ackline_event **first) {
    int count = 0;
    pthread_mutex_lock(&lock);
    for (int i = 0; i < event_count; i++)
        if (events[i].type == type && has(events[i].message, text) && count++ == 0)
            *first = &events[i];
    pthread_mutex_unlock(&lock);
    return count;
}

int count_events(ackline_event_type type, const char *text) {
    const ackline_event *first = NULL;
    return find_events(type, text, &first);
}

const ackline_event *await_event(ackline_event_type type, const char *text) {
    const ackline_event *first = NULL;
    WAIT_FOR(find_events(type, text, &first));
    return first;
}

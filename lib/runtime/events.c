/* Brings events to the application's hook, on the application's thread and with no lock held. */
#include "runtime/consumer.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Lines that may wait for a hook that is slow, or not being called. */
#define LOGBOOK_LINES_MAX 10000

/* A flood of events must not keep a poll from its records, or past its deadline. */
#define EVENTS_AT_ONCE 4096

struct line {
    struct link link;
    ackline_event event;
    char text[]; /* the message, then the topic */
};

void logbook_add(const ackline_event *event, void *consumer) {
    struct logbook *logbook = &((ackline_consumer *)consumer)->logbook;
    if (!((ackline_consumer *)consumer)->profile->hooks.event)
        return;
    size_t message_size = strlen(event->message) + 1;
    size_t topic_size = event->topic ? strlen(event->topic) + 1 : 0;
    /* Errors have room of their own, so that chatter cannot push them out. */
    size_t most = event->type == ACKLINE_EVENT_ERROR ? 2 * LOGBOOK_LINES_MAX : LOGBOOK_LINES_MAX;
    struct line *line =
        logbook->count < most ? malloc(sizeof *line + message_size + topic_size) : NULL;
    if (!line) {
        logbook->dropped++;
        return;
    }
    line->event = *event;
    line->event.message = memcpy(line->text, event->message, message_size);
    if (event->topic)
        line->event.topic = memcpy(line->text + message_size, event->topic, topic_size);
    list_append(&logbook->lines, &line->link);
    logbook->count++;
}

static struct line *logbook_take(struct logbook *logbook) {
    if (logbook->count == 0)
        return NULL;
    struct line *line = OWNER_OF(logbook->lines.next, struct line, link);
    list_remove(&line->link);
    logbook->count--;
    return line;
}

void logbook_clear(struct logbook *logbook) {
    for (struct link *at = logbook->lines.next, *next; at != &logbook->lines; at = next) {
        next = at->next;
        free(OWNER_OF(at, struct line, link));
    }
}

bool has_events(const ackline_consumer *consumer) {
    return consumer->logbook.count || consumer->logbook.dropped || core_has_event(consumer->core);
}

static void call_hook(ackline_consumer *consumer, ackline_event *event) {
    const struct hooks *hooks = &consumer->profile->hooks;
    event->consumer = consumer;
    turn_end(consumer);
    hooks->event(event, hooks->event_context);
    turn_begin(consumer);
}

static bool raise_line(ackline_consumer *consumer) {
    struct logbook *logbook = &consumer->logbook;
    struct line *line = logbook_take(logbook);
    if (line) {
        call_hook(consumer, &line->event);
        free(line);
        return true;
    }
    if (!logbook->dropped)
        return false;

    char text[128];
    line_format(text, sizeof text,
                "%" PRIu64 " log lines were dropped: the hook is too slow, or memory ran out",
                logbook->dropped);
    logbook->dropped = 0;
    ackline_event event = plain_event(ACKLINE_LEVEL_WARNING, text);
    call_hook(consumer, &event);
    return true;
}

static bool raise_notice(ackline_consumer *consumer) {
    struct notice notice;
    if (!core_next_event(consumer->core, &notice))
        return false;
    call_hook(consumer, &notice.event);
    core_event_done(consumer->core, &notice);
    return true;
}

void raise_events(ackline_consumer *consumer) {
    for (int i = 0; i < EVENTS_AT_ONCE; i++) {
        bool raised = raise_line(consumer);
        if (!raise_notice(consumer) && !raised)
            return;
    }
}

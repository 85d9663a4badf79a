#include "journal.h"

#include "words.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

enum { BYTES_SHOWN = 32, HEX_SIZE = 2 * BYTES_SHOWN + 1 };

static int file = -1;
static bool quiet;

int64_t now_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

void journal_open(const char *path) {
    file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (file < 0)
        die(path, strerror(errno));
}

void journal_be_quiet(void) {
    quiet = true;
}

void journal_write(const char *kind, const char *format, ...) {
    char *fields = NULL;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&fields, format, arguments);
    va_end(arguments);

    char head[64];
    int head_size = snprintf(head, sizeof head, "%s\t%" PRId64 "\t", kind, now_us());
    struct iovec line[] = {{head, (size_t)head_size}, {fields, (size_t)size}, {"\n", 1}};
    if (size < 0 || writev(file, line, 3) != head_size + size + 1)
        die("cannot write the journal", strerror(errno));
    free(fields);
}

void journal_batch(size_t count, unsigned worker) {
    if (!quiet)
        journal_write("batch", "%zu\t%u", count, worker);
}

static const char *hex(char text[HEX_SIZE], const unsigned char *bytes, size_t size) {
    if (!bytes)
        return "-";
    char *at = text;
    for (size_t i = 0; i < size && i < BYTES_SHOWN; i++) {
        *at++ = "0123456789abcdef"[bytes[i] >> 4];
        *at++ = "0123456789abcdef"[bytes[i] & 15];
    }
    *at = '\0';
    return text;
}

void journal_delivery(const ackline_record *record, unsigned worker) {
    char key[HEX_SIZE];
    char value[HEX_SIZE];
    if (!quiet)
        journal_write("delivery", "%s\t%" PRId32 "\t%" PRId64 "\t%" PRIu32 "\t%u\t%s\t%s",
                      record->topic, record->partition, record->offset, record->attempt, worker,
                      hex(key, record->key, record->key_size),
                      hex(value, record->value, record->value_size));
}

void journal_answer(const ackline_record *record, const char *verb, ackline_ticket ticket) {
    if (!quiet)
        journal_write("answer", "%s\t%" PRId32 "\t%" PRId64 "\t%s\t%" PRIu64, record->topic,
                      record->partition, record->offset, verb, ticket);
}

void journal_event(const ackline_event *event) {
    if (!quiet || event->type != ACKLINE_EVENT_CONFIRMED)
        journal_write("event", "%d\t%d\t%s\t%" PRId32 "\t%" PRId64 "\t%" PRId64 "\t%" PRId32 "\t%s",
                      (int)event->type, (int)event->level, event->topic ? event->topic : "",
                      event->partition, event->offset, event->age_ms, event->kafka_error,
                      event->message);
}

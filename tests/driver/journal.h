/* Each entry is one write(2), so all that was written outlives kill -9. Any thread. */
#ifndef DRIVER_JOURNAL_H
#define DRIVER_JOURNAL_H

#include <ackline.h>

/* The monotonic clock, which all processes share. */
int64_t now_us(void);

void journal_open(const char *path);

/* Leaves out all that comes once per record, batch or commit. Before any other thread starts. */
void journal_be_quiet(void);

__attribute__((format(printf, 2, 3))) void journal_write(const char *kind, const char *format, ...);

void journal_batch(size_t count, unsigned worker);
void journal_delivery(const ackline_record *record, unsigned worker);
void journal_answer(const ackline_record *record, const char *verb, ackline_ticket ticket);
void journal_event(const ackline_event *event);

#endif

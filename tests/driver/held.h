/* Tickets that were taken and wait for their answer. Any thread. */
#ifndef DRIVER_HELD_H
#define DRIVER_HELD_H

#include "rules.h"

#define HELD_FOR_EVER INT64_MAX

void held_add(const ackline_record *record, ackline_ticket ticket, int64_t until_us);

/* Answers the held tickets that match, in one call. Keys are not kept, so they never match. */
ackline_status held_answer(ackline_consumer *consumer, struct action answer,
                           const struct selector *which);

/* Acks those whose time has come. */
void held_ack_due(ackline_consumer *consumer);

/* Passes an answer on to the library. */
ackline_status answer_tickets(ackline_consumer *consumer, struct action answer,
                              const ackline_ticket *tickets, size_t count);

#endif

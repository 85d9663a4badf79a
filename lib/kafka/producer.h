/* The dead-letter producer. One thread uses it, and only producer_close can block. */
#ifndef ACKLINE_KAFKA_PRODUCER_H
#define ACKLINE_KAFKA_PRODUCER_H

#include "kafka/client.h"

struct producer;

struct receipt {
    ackline_ticket ticket; /* 0 if this is only something to report, at `level` */
    enum letter_result result;
    ackline_level level;
    char text[sizeof(ackline_error)];
};

ackline_status producer_open(const struct profile *profile, int wake_fd, struct producer **producer,
                             ackline_error *error);

/* Drops what was not delivered: those records are still open at their source. Takes NULL. */
void producer_close(struct producer *producer);

/* Copies the letter. True if a receipt will follow; false if `receipt` is it. */
bool producer_send(struct producer *producer, const struct dead_letter *letter,
                   struct receipt *receipt);

bool producer_next_receipt(struct producer *producer, struct receipt *receipt);

#endif

/* The tickets that a child has not answered, to give back when it no longer can. That only saves
 * sitting out drain_ms, so at its limit the set forgets them all rather than grow: a child that
 * counts on the ack timeout leaves tickets here for good. */
#ifndef ACKLINE_CMD_HELD_H
#define ACKLINE_CMD_HELD_H

#include <ackline.h>

/* All zeros is the empty set. */
struct held {
    ackline_ticket *slots;
    size_t capacity; /* a power of two, kept small so that the slots stay in the cache */
    size_t count;
};

void held_add(struct held *held, ackline_ticket ticket);
void held_remove(struct held *held, ackline_ticket ticket);

/* Stops the consumer, and empties the set. The records stay open, and lose no attempt. */
void held_give_back(struct held *held, ackline_consumer *consumer);

void held_free(struct held *held);

#endif

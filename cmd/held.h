/* The tickets that a child has not answered, to give back when it no longer can. That only saves
 * sitting out drain_ms, so the set may forget, and does so rather than grow: a child that counts
 * on the ack timeout leaves tickets here for good. */
#ifndef ACKLINE_CMD_HELD_H
#define ACKLINE_CMD_HELD_H

#include <ackline.h>

/* Half of the slots hold more than the default window. */
enum { HELD_SLOT_BITS = 17, HELD_SLOTS = 1 << HELD_SLOT_BITS };

/* All zeros is the empty set. */
struct held {
    size_t count;
    ackline_ticket slots[HELD_SLOTS];
};

void held_add(struct held *held, ackline_ticket ticket);
void held_remove(struct held *held, ackline_ticket ticket);

/* Stops the consumer, and empties the set. The records stay open, and lose no attempt. */
void held_give_back(struct held *held, ackline_consumer *consumer);

#endif

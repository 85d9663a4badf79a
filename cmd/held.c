/* A hash set with linear probing. No ticket is 0, which marks a free slot. */
#include "held.h"

#include <string.h>

/* The ticket's slot, or the free one where it would go. */
static size_t find(const struct held *held, ackline_ticket ticket) {
    size_t slot = (size_t)(ticket * UINT64_C(0x9e3779b97f4a7c15) >> (64 - HELD_SLOT_BITS));
    while (held->slots[slot] && held->slots[slot] != ticket)
        slot = (slot + 1) % HELD_SLOTS;
    return slot;
}

void held_add(struct held *held, ackline_ticket ticket) {
    if (held->count == HELD_SLOTS / 2)
        memset(held, 0, sizeof *held);
    held->slots[find(held, ticket)] = ticket;
    held->count++;
}

void held_remove(struct held *held, ackline_ticket ticket) {
    size_t slot = find(held, ticket);
    if (!held->slots[slot])
        return;
    held->slots[slot] = 0;
    held->count--;
    /* The gap would hide those that had probed past it. */
    while (held->slots[slot = (slot + 1) % HELD_SLOTS]) {
        ackline_ticket displaced = held->slots[slot];
        held->slots[slot] = 0;
        held->slots[find(held, displaced)] = displaced;
    }
}

void held_give_back(struct held *held, ackline_consumer *consumer) {
    /* First, because only a stopping consumer takes a retry without counting it. */
    ackline_stop(consumer);
    for (size_t slot = 0; held->count > 0; slot++) {
        if (!held->slots[slot])
            continue;
        ackline_retry(consumer, &held->slots[slot], 1, ACKLINE_BACKOFF);
        held->slots[slot] = 0;
        held->count--;
    }
}

/* A hash set with linear probing. No ticket is 0, which marks a free slot. */
#include "held.h"

#include "report.h"

#include <stdlib.h>

enum { FIRST_CAPACITY = 64, CAPACITY_MAX = 1 << 20 };

static size_t wrap(const struct held *held, uint64_t slot) {
    return (size_t)slot & (held->capacity - 1);
}

/* The ticket's slot, or the free one where it would go. */
static size_t find(const struct held *held, ackline_ticket ticket) {
    size_t slot = wrap(held, ticket * UINT64_C(0x9e3779b97f4a7c15) >> 40);
    while (held->slots[slot] && held->slots[slot] != ticket)
        slot = wrap(held, slot + 1);
    return slot;
}

static void make_room(struct held *held) {
    if (held->capacity == CAPACITY_MAX)
        held_free(held);
    struct held old = *held;
    held->capacity = old.capacity ? 2 * old.capacity : FIRST_CAPACITY;
    held->slots = calloc(held->capacity, sizeof *held->slots);
    if (!held->slots)
        out_of_memory();
    for (size_t slot = 0; slot < old.capacity; slot++)
        held->slots[find(held, old.slots[slot])] = old.slots[slot];
    held_free(&old);
}

void held_add(struct held *held, ackline_ticket ticket) {
    if (held->count >= held->capacity / 4)
        make_room(held);
    held->slots[find(held, ticket)] = ticket;
    held->count++;
}

void held_remove(struct held *held, ackline_ticket ticket) {
    if (held->count == 0)
        return;
    size_t slot = find(held, ticket);
    if (!held->slots[slot])
        return;
    held->slots[slot] = 0;
    held->count--;
    /* The gap would hide those that had probed past it. */
    while (held->slots[slot = wrap(held, slot + 1)]) {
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

void held_free(struct held *held) {
    free(held->slots);
    *held = (struct held){0};
}

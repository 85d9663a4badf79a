#include "core/tickets.h"

#include <stdlib.h>

#define BLOCK_SLOTS ((size_t)512)
#define SLOT_LIMIT ((size_t)1 << SLOT_BITS)

void pool_init(struct pool *pool) {
    *pool = (struct pool){0};
    list_init(&pool->free);
}

void pool_destroy(struct pool *pool) {
    for (size_t i = 0; i < pool->capacity / BLOCK_SLOTS; i++)
        free(pool->blocks[i]);
    free(pool->blocks);
}

/* Slots come in blocks, so that a record never moves. */
static bool add_block(struct pool *pool) {
    size_t count = pool->capacity / BLOCK_SLOTS;
    struct record **blocks = realloc(pool->blocks, (count + 1) * sizeof(struct record *));
    if (!blocks)
        return false;
    pool->blocks = blocks;

    struct record *block = calloc(BLOCK_SLOTS, sizeof *block);
    if (!block)
        return false;
    blocks[count] = block;
    for (size_t i = 0; i < BLOCK_SLOTS; i++) {
        block[i].ticket = pool->capacity++;
        list_append(&pool->free, &block[i].link);
    }
    pool->available += BLOCK_SLOTS;
    return true;
}

bool pool_reserve(struct pool *pool, size_t count) {
    if (count > pool->available + (SLOT_LIMIT - pool->capacity))
        return false;
    while (pool->available < count)
        if (!add_block(pool))
            return false;
    return true;
}

struct record *pool_take(struct pool *pool) {
    struct record *record = OWNER_OF(pool->free.next, struct record, link);
    list_remove(&record->link);
    pool->available--;
    *record = (struct record){.ticket = record->ticket};
    return record;
}

void pool_give(struct pool *pool, struct record *record) {
    record->state = RECORD_CLOSED;
    /* A slot is retired long before its use count could wrap round and repeat a ticket. */
    if (record->ticket >> 63)
        return;
    list_append(&pool->free, &record->link);
    pool->available++;
}

struct record *ticket_find(const struct pool *pool, ackline_ticket ticket) {
    size_t slot = ticket & (SLOT_LIMIT - 1);
    if (slot >= pool->capacity)
        return NULL;
    struct record *record = &pool->blocks[slot / BLOCK_SLOTS][slot % BLOCK_SLOTS];
    return record->ticket == ticket ? record : NULL;
}

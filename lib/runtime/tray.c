/* Records as the application sees them. */
#include "kafka/message.h"
#include "runtime/consumer.h"

#include <stdlib.h>

/* Outside the lock: a payload that is handed out is never moved or freed. */
void handout_present(struct handout *handout, ackline_consumer *consumer) {
    const struct delivery *delivery = &handout->delivery;
    handout->record.consumer = consumer;
    handout->record.topic = delivery->partition.topic;
    handout->record.partition = delivery->partition.number;
    handout->record.attempt = delivery->attempt;
    handout->record.offset = delivery->offset;
    message_read(delivery->payload, &handout->record);
    atomic_store_explicit(&handout->taken, false, memory_order_relaxed);
}

ackline_ticket ackline_take(const ackline_record *record) {
    struct handout *handout = (struct handout *)record;
    atomic_store_explicit(&handout->taken, true, memory_order_relaxed);
    return handout->delivery.ticket;
}

bool ackline_header_at(const ackline_record *record, size_t index, ackline_header *header) {
    const struct handout *handout = (const struct handout *)record;
    /* After an ack timeout, two handlers can have the same message. */
    pthread_mutex_lock(&record->consumer->lock);
    bool found = message_header(handout->delivery.payload, index, header);
    pthread_mutex_unlock(&record->consumer->lock);
    return found;
}

static bool reserve(struct tray *tray, size_t count) {
    if (count <= tray->capacity)
        return true;
    tray_destroy(tray);
    size_t capacity = count + count / 2;
    tray->handouts = malloc(capacity * sizeof *tray->handouts);
    tray->records = malloc(capacity * sizeof(const ackline_record *));
    tray->capacity = tray->handouts && tray->records ? capacity : 0;
    for (size_t i = 0; i < tray->capacity; i++)
        tray->records[i] = &tray->handouts[i].record;
    return tray->capacity > 0;
}

/* Within a turn. Begins a batch and takes all of it, or returns false. */
bool tray_fill(struct tray *tray, ackline_consumer *consumer) {
    struct core *core = consumer->core;
    if (!core_begin_batch(core, &tray->batch))
        return false;
    size_t most = (size_t)tray->batch.left;
    if (!reserve(tray, most))
        core_fail_no_memory(core);
    else
        while (tray->count < most && core_deliver(core, &tray->batch, tray->count > 0,
                                                  &tray->handouts[tray->count].delivery))
            tray->count++;
    if (tray->count == 0)
        core_end_batch(core, &tray->batch);
    return tray->count > 0;
}

void tray_present(struct tray *tray, ackline_consumer *consumer) {
    for (size_t i = 0; i < tray->count; i++)
        handout_present(&tray->handouts[i], consumer);
}

/* Within a turn. Ends the batch. */
void tray_clear(struct tray *tray, ackline_consumer *consumer) {
    for (size_t i = 0; i < tray->count; i++)
        core_return(consumer->core, &tray->handouts[i].delivery);
    tray->count = 0;
    core_end_batch(consumer->core, &tray->batch);
}

void tray_destroy(struct tray *tray) {
    free(tray->handouts);
    free(tray->records);
}

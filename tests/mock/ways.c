/* Runs one handler under any of the three ways in, and counts what it is given. */
#include "scene.h"

#include <inttypes.h>
#include <pthread.h>
#include <string.h>

static struct trace {
    atomic_uint deliveries;
    _Atomic ackline_ticket kept;
} traces[MOST_PARTITIONS][MOST_RECORDS];

static struct {
    enum way way;
    ackline_handler handler;
    bool manual;
    bool started;
    pthread_t thread;
    atomic_bool ended;
    ackline_status status;
    ackline_error error;
} job;

ackline_verdict done(const ackline_record *record, void *state) {
    (void)record, (void)state;
    return ACKLINE_DONE;
}

ackline_verdict keep(const ackline_record *record, void *state) {
    (void)state;
    traces[record->partition][record->offset].kept = ackline_take(record);
    return TAKEN;
}

static void answer_by_ticket(const ackline_record *record, ackline_verdict verdict) {
    ackline_ticket ticket = ackline_take(record);
    if (verdict == ACKLINE_DONE)
        ackline_ack(consumer, &ticket, 1);
    else if (verdict == ACKLINE_RETRY)
        ackline_retry(consumer, &ticket, 1, ACKLINE_BACKOFF);
    else if (verdict == ACKLINE_REJECT)
        ackline_reject(consumer, &ticket, 1, NULL);
}

static ackline_verdict handle_one(const ackline_record *record, void *state) {
    /* Relaxed, so that counting does not order the workers and hide a race from the sanitizer. */
    atomic_fetch_add_explicit(&traces[record->partition][record->offset].deliveries, 1,
                              memory_order_relaxed);
    ackline_verdict verdict = job.handler(record, state);
    bool by_verdict =
        verdict == ACKLINE_DONE ? job.way != WAY_POLL && !job.manual : job.way == WAY_RUN;
    if (!by_verdict)
        answer_by_ticket(record, verdict);
    return verdict;
}

static ackline_verdict handle_all(const ackline_record *const *records, size_t count, void *state) {
    for (size_t i = 0; i < count; i++)
        handle_one(records[i], state);
    return ACKLINE_DONE;
}

static ackline_status poll_to_the_end(void) {
    ackline_batch batch;
    ackline_status status = ACKLINE_OK;
    while (!(status = ackline_poll(consumer, -1, &batch, &job.error)))
        handle_all(batch.records, batch.count, NULL);
    return status == ACKLINE_STOPPED ? ACKLINE_OK : status;
}

static void *consume(void *unused) {
    if (job.way == WAY_RUN)
        job.status = ackline_run(consumer, handle_one, NULL, &job.error);
    else if (job.way == WAY_RUN_BATCH)
        job.status = ackline_run_batch(consumer, handle_all, NULL, &job.error);
    else
        job.status = poll_to_the_end();
    job.ended = true;
    return unused;
}

void start(enum way way, ackline_handler handler) {
    if (!consumer)
        open_consumer();
    job.way = way;
    job.handler = handler;
    job.manual = policy_is_manual();
    job.started = true;
    job.ended = false;
    ck_assert_int_eq(pthread_create(&job.thread, NULL, consume, NULL), 0);
}

bool is_started(void) {
    return job.started;
}

ackline_status finish(void) {
    WAIT_FOR(job.ended);
    pthread_join(job.thread, NULL);
    job.started = false;
    problem = job.error;
    return job.status;
}

ackline_status stop_and_finish(void) {
    ackline_stop(consumer);
    return finish();
}

void forget_deliveries(void) {
    memset(traces, 0, sizeof traces);
}

unsigned deliveries(int32_t partition, int64_t offset) {
    return traces[partition][offset].deliveries;
}

void assert_delivered(int32_t partition, int64_t start, int64_t end, unsigned times) {
    for (int64_t offset = start; offset < end; offset++)
        if (deliveries(partition, offset) != times)
            ck_abort_msg("offset %" PRId64 " of partition %d was delivered %u times, not %u",
                         offset, partition, deliveries(partition, offset), times);
}

ackline_ticket ticket_for(int32_t partition, int64_t offset) {
    ackline_ticket ticket = 0;
    WAIT_FOR((ticket = atomic_exchange(&traces[partition][offset].kept, 0)));
    return ticket;
}

ackline_status ack(ackline_ticket ticket) {
    return ackline_ack(consumer, &ticket, 1);
}

void ack_kept(int64_t start, int64_t end) {
    for (int64_t offset = start; offset < end; offset++)
        ck_assert_int_eq(ack(ticket_for(0, offset)), ACKLINE_OK);
}

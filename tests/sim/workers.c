/* Batches and handlers, as in lib/runtime/run.c and tray.c. */
#include "member.h"

usec handling_time(void) {
    return strikes(FAULT_HANDLER_HANGS) ? some_time(SECOND) : some_time(sim.plan.handling);
}

static bool takes(const struct member *member) {
    bool ignores = sim.plan.way_in == WAY_POLL && member->stopping && one_in(4);
    return between(1, 100) <= sim.plan.take_percent && !ignores && !strikes(FAULT_NOT_TAKEN);
}

/* A batch is grouped by partition, in offset order. */
static void check_grouping(const struct worker *worker, const struct delivery *next) {
    for (int i = 0; i < worker->count; i++) {
        const struct delivery *earlier = &worker->handouts[i].delivery;
        const struct delivery *last = &worker->handouts[worker->count - 1].delivery;
        REQUIRE("contract",
                earlier->partition.number != next->partition.number ||
                    (last->partition.number == next->partition.number &&
                     earlier->offset < next->offset),
                "the batch is not grouped by partition, in offset order");
    }
}

static bool deliver(struct worker *worker) {
    struct member *member = worker->member;
    struct delivery delivery;
    if (!core_deliver(member->core, &worker->batch, worker->count > 0, &delivery))
        return false;
    TRACE(member, "worker %d gets p%d@%" PRId64 ", attempt %" PRIu32, worker->number,
          delivery.partition.number, delivery.offset, delivery.attempt);
    REQUIRE("bounded", ++worker->batch_size <= member->settings.batch.records,
            "the batch is over batch.records");
    check_grouping(worker, &delivery);

    struct handout *handout = &worker->handouts[worker->count];
    bool same_handler =
        worker->count && handout[-1].delivery.partition.number == delivery.partition.number;
    *handout = (struct handout){delivery, saw_delivery(member, &delivery, same_handler), false};
    worker->count++;
    ((struct payload *)delivery.payload)->viewers++;
    handout->taken = takes(member);
    if (handout->taken)
        take_ticket(handout->claim);
    return true;
}

/* Begins a batch, and takes its first record or all of them. */
bool tray_fill(struct worker *worker) {
    if (!core_begin_batch(worker->member->core, &worker->batch))
        return false;
    worker->batch_size = 0;
    REQUIRE("live", deliver(worker), "a batch is ready but has no record, so its worker spins");
    while (sim.plan.way_in != WAY_RECORD && deliver(worker))
        continue;
    return true;
}

void tray_clear(struct worker *worker) {
    for (int i = 0; i < worker->count; i++) {
        struct handout *handout = &worker->handouts[i];
        ((struct payload *)handout->delivery.payload)->viewers--;
        core_return(worker->member->core, &handout->delivery);
        saw_return(handout->claim);
    }
    worker->count = 0;
}

static void handler_returns(void *argument) {
    struct worker *worker = argument;
    struct member *member = worker->member;
    struct answer answer = {draw_verdict(), true, ACKLINE_BACKOFF, NULL};
    bool misuse = answer.verdict == ACKLINE_DONE &&
                  (member->settings.commit.policy.flags & ACKLINE_POLICY_MANUAL);
    TRACE(member, "worker %d returns", worker->number);
    turn_begin_for(member, answer.verdict);
    struct wait *wait = core_acks_wait(member->core) ? wait_new(member, worker) : NULL;
    for (int i = 0; i < worker->count; i++) {
        const struct handout *handout = &worker->handouts[i];
        if (!handout->taken && misuse) {
            core_fail(member->core, ACKLINE_ERR_USAGE, "DONE for a record that was not taken");
            core_forsake(member->core, handout->delivery.ticket);
            saw_forsaken(handout->claim);
        } else if (!handout->taken) {
            answer_ticket(handout->claim, &answer, wait);
        }
    }
    if (wait && wait->waiter.end)
        wait_begin(wait);
    else
        worker_go_on(worker);
    turn_end(member);
}

/* Within a turn. */
void worker_go_on(struct worker *worker) {
    struct member *member = worker->member;
    member_notice_stop(member);
    tray_clear(worker);
    bool more = worker->batch.open && sim.plan.way_in == WAY_RECORD && deliver(worker);
    if (!more && worker->batch.open) {
        core_end_batch(member->core, &worker->batch);
        payloads_collect(member);
    }
    worker->idle = !more && !tray_fill(worker);
    if (!worker->idle)
        after(handling_time(), member, handler_returns, worker);
}

static void start(void *argument) {
    struct worker *worker = argument;
    turn_begin(worker->member);
    worker_go_on(worker);
    turn_end(worker->member);
}

static void wake(void *argument) {
    struct worker *worker = argument;
    worker->member->app.worker_called = false;
    start(worker);
}

void workers_start(struct member *member) {
    for (int i = 0; i < member->settings.delivery.workers; i++)
        after(some_time(200), member, start, &member->app.workers[i]);
}

void workers_call(struct member *member) {
    struct app *app = &member->app;
    for (int i = 0; i < WORKERS_MAX && !app->worker_called; i++) {
        if (!app->workers[i].idle)
            continue;
        app->worker_called = core_batch_ready(member->core);
        if (app->worker_called)
            after(some_time(200), member, wake, &app->workers[i]);
        return;
    }
}

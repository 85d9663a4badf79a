/* One loop that never blocks on the child. It takes a batch only when the last one is in the pipe,
 * so records wait in the window, where they cost no attempts and a revoke can drop them. */
#include "exec.h"

#include "answer.h"
#include "child.h"
#include "clock.h"
#include "held.h"
#include "id.h"
#include "json.h"
#include "snapshot.h"
#include "stop.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    TICK_MS = 50,
    PATIENCE_MS = 1000, /* for an exit that is expected */
    SILENCE_MS = 5000,  /* before a hint that answers may be stuck in the child's buffer */
    ACKS_AT_ONCE = 512,
};

struct exchange {
    ackline_consumer *consumer;
    struct exec_options options;
    struct child child;

    struct buffer lines; /* one batch */
    size_t sent;         /* bytes of it */
    struct answer_reader answers;
    struct held held;

    const char *hung_up; /* the pipe that the child closed before any stop, or NULL */
    bool misbehaved;
    int64_t next_tick_ms;
    int64_t hint_at_ms; /* 0 before the first record, INT64_MAX after the first answer */
};

static bool stopping(void) {
    return stop_age_ms() >= 0;
}

static void hang_up(struct exchange *exchange, int *pipe_end, const char *name) {
    child_close(pipe_end);
    if (!stopping())
        exchange->hung_up = name;
    stop_request();
}

static void queue(struct exchange *exchange, ackline_batch batch) {
    struct buffer *out = &exchange->lines;
    for (size_t i = 0; i < batch.count; i++) {
        const ackline_record *record = batch.records[i];
        ackline_ticket ticket = ackline_take(record);
        held_add(&exchange->held, ticket);
        buffer_add_byte(out, '{');
        json_add_record(out, record, exchange->options.base64);
        buffer_add_text(out, ",\"id\":\"");
        id_add(out, exchange->answers.id_key, ticket);
        buffer_add_text(out, "\",\"attempt\":");
        buffer_add_number(out, record->attempt);
        buffer_add_text(out, "}\n");
    }
    if (batch.count > 0 && exchange->hint_at_ms == 0)
        exchange->hint_at_ms = clock_ms() + SILENCE_MS;
}

/* Keeps only the rest of a line that is partly sent, so the child never reads half of one. */
static void drop_unsent(struct exchange *exchange) {
    struct buffer *lines = &exchange->lines;
    if (exchange->sent == 0) {
        lines->size = 0;
        return;
    }
    const char *last_sent = lines->data + exchange->sent - 1;
    buffer_end_at(lines, (char *)memchr(last_sent, '\n', lines->size - exchange->sent + 1) + 1);
}

static void send_lines(struct exchange *exchange) {
    struct child *child = &exchange->child;
    struct buffer *lines = &exchange->lines;
    bool last = stopping();
    if (last)
        drop_unsent(exchange);
    if (child->input >= 0 && exchange->sent < lines->size) {
        ssize_t size =
            write(child->input, lines->data + exchange->sent, lines->size - exchange->sent);
        if (size >= 0)
            exchange->sent += (size_t)size;
        else if (errno != EAGAIN && errno != EINTR)
            hang_up(exchange, &child->input, "stdin");
    }
    if (exchange->sent == lines->size)
        exchange->sent = lines->size = 0;
    if (last && lines->size == 0)
        child_close(&child->input);
}

/* A stale answer is harmless, so no result is looked at. */
static void apply(struct exchange *exchange, const struct answer *answer) {
    ackline_consumer *consumer = exchange->consumer;
    if (answer->kind == ANSWER_RETRY) {
        ackline_retry(consumer, &answer->ticket, 1, answer->delay_ms);
    } else if (answer->kind == ANSWER_REJECT) {
        ackline_reject(consumer, &answer->ticket, 1, answer->reason);
    } else if (answer->kind == ANSWER_TOUCH) {
        ackline_touch(consumer, &answer->ticket, 1);
    } else if (answer->kind == ANSWER_INVALID) {
        report(ACKLINE_LEVEL_ERROR, "the child wrote \"%.80s\": %s", answer->line, answer->reason);
        exchange->misbehaved = true;
        child_close(&exchange->child.output);
        stop_as_failed();
    }
}

/* Acks go in runs, but never overtake another answer: the first answer to an id must win. */
static void apply_answers(struct exchange *exchange) {
    ackline_ticket acks[ACKS_AT_ONCE];
    size_t count = 0;
    struct answer answer;
    while (!exchange->misbehaved && answer_next(&exchange->answers, &answer)) {
        exchange->hint_at_ms = INT64_MAX;
        if (answer.kind != ANSWER_TOUCH && answer.kind != ANSWER_INVALID)
            held_remove(&exchange->held, answer.ticket);
        if (answer.kind == ANSWER_ACK)
            acks[count++] = answer.ticket;
        if (count == ACKS_AT_ONCE || (count > 0 && answer.kind != ANSWER_ACK)) {
            ackline_ack(exchange->consumer, acks, count);
            count = 0;
        }
        apply(exchange, &answer);
    }
    if (count > 0)
        ackline_ack(exchange->consumer, acks, count);
}

/* One read, so that a flood cannot starve the loop. Returns its size. */
static size_t receive(struct exchange *exchange) {
    struct child *child = &exchange->child;
    size_t room;
    char *bytes = answer_room(&exchange->answers, &room);
    ssize_t size = read(child->output, bytes, room);
    if (size < 0 && (errno == EAGAIN || errno == EINTR))
        return 0;
    size_t received = size > 0 ? (size_t)size : 0;
    answer_received(&exchange->answers, received);
    apply_answers(exchange);
    if (received == 0)
        hang_up(exchange, &child->output, "stdout");
    return received;
}

/* A grandchild may hold the pipe open for ever, so only what is in it now is read. */
static void receive_last(struct exchange *exchange) {
    struct child *child = &exchange->child;
    int waiting = 0;
    ioctl(child->output, FIONREAD, &waiting);
    for (size_t size = 1; waiting >= 0 && size > 0 && child->output >= 0; waiting -= (int)size)
        size = receive(exchange);
    hang_up(exchange, &child->output, "stdout");
}

/* Looks at what no descriptor announces. */
static void tick(struct exchange *exchange) {
    int64_t now = clock_ms();
    if (now < exchange->next_tick_ms)
        return;
    exchange->next_tick_ms = now + TICK_MS;

    ackline_snapshot *snapshot = take_snapshot(exchange->consumer);
    if (snapshot->state >= ACKLINE_STATE_STOPPING)
        stop_request();
    free(snapshot);
    if (exchange->child.output >= 0 && child_has_exited(&exchange->child))
        receive_last(exchange);
    if (exchange->hint_at_ms > 0 && now >= exchange->hint_at_ms) {
        report(ACKLINE_LEVEL_WARNING, "the child has not answered any record yet; if it has "
                                      "printed answers, make it flush its stdout after each");
        exchange->hint_at_ms = INT64_MAX;
    }
}

/* Waits for either pipe, and with `for_records` also for the consumer. */
static void serve_child(struct exchange *exchange, bool for_records, int timeout_ms) {
    struct child *child = &exchange->child;
    struct pollfd watched[] = {
        {.fd = child->output, .events = POLLIN},
        {.fd = child->input, .events = exchange->lines.size > 0 ? POLLOUT : 0},
        {.fd = for_records ? ackline_fd(exchange->consumer) : -1, .events = POLLIN},
    };
    poll(watched, sizeof watched / sizeof *watched, timeout_ms);
    if (watched[0].revents)
        receive(exchange);
    if (watched[1].revents & POLLERR)
        hang_up(exchange, &child->input, "stdin");
    tick(exchange);
}

static ackline_status run(struct exchange *exchange, ackline_error *error) {
    for (;;) {
        ackline_batch batch = {0};
        bool room = exchange->lines.size == 0;
        ackline_status status = ackline_poll(exchange->consumer, 0, room ? &batch : NULL, error);
        if (status != ACKLINE_OK)
            return status == ACKLINE_STOPPED ? ACKLINE_OK : status;
        queue(exchange, batch);
        send_lines(exchange);
        /* A batch ends at the next poll, and its commit should not wait for a tick. */
        bool has_room = exchange->lines.size == 0;
        bool poll_now = batch.count > 0 || (has_room && !room);
        serve_child(exchange, has_room, poll_now ? 0 : TICK_MS);
        if (exchange->child.output < 0)
            held_give_back(&exchange->held, exchange->consumer);
    }
}

static void await_exit(struct exchange *exchange) {
    stop_request();
    int64_t limit_ms = exchange->options.drain_ms;
    if (exchange->child.output < 0 && stop_has_failed() && limit_ms > PATIENCE_MS)
        limit_ms = PATIENCE_MS;
    do {
        send_lines(exchange);
        serve_child(exchange, false, exchange->child.output >= 0 ? TICK_MS : TICK_MS / 10);
    } while (!child_has_exited(&exchange->child) && stop_age_ms() < limit_ms);
    if (exchange->child.exited && exchange->child.output >= 0)
        receive_last(exchange);
}

/* A child that knows the N of -c may leave before we have seen that the job is done. */
static bool count_is_reached(const struct exchange *exchange) {
    ackline_snapshot *snapshot = take_snapshot(exchange->consumer);
    uint64_t settled = count_settled(snapshot);
    free(snapshot);
    return exchange->options.count > 0 && settled >= exchange->options.count;
}

static void judge_child(const struct exchange *exchange, bool left_early) {
    const struct child *child = &exchange->child;
    /* A service manager may signal the child along with us. */
    bool told_to = child->exit_status == 128 + SIGTERM || child->exit_status == 128 + SIGINT;
    if (exchange->misbehaved)
        return;
    if (left_early && child->exited) {
        report(ACKLINE_LEVEL_ERROR, "the child %s before it was told to stop", child->ending);
    } else if (left_early) {
        report(ACKLINE_LEVEL_ERROR, "the child closed its %s before it was told to stop",
               exchange->hung_up);
    } else if (!child->exited) {
        report(ACKLINE_LEVEL_WARNING, "the child did not exit within drain_ms; terminating it");
    } else if (child->exit_status != 0 && !told_to) {
        report(ACKLINE_LEVEL_ERROR, "the child %s", child->ending);
        stop_as_failed();
    }
}

/* Ids need only differ from those of other runs; nothing rests on their being secret. */
static uint64_t make_id_key(void) {
    return (uint64_t)getpid() << 40 ^ (uint64_t)clock_ms();
}

struct exchange *exec_start(const struct exec_options *options) {
    struct exchange *exchange = calloc(1, sizeof *exchange);
    if (!exchange)
        out_of_memory();
    exchange->options = *options;
    exchange->answers.id_key = make_id_key();
    int error = child_start(&exchange->child, options->command);
    if (!error)
        return exchange;
    report(ACKLINE_LEVEL_ERROR, "cannot start the child: %s", strerror(error));
    free(exchange);
    return NULL;
}

ackline_status exec_records(struct exchange *exchange, ackline_consumer *consumer,
                            ackline_error *error) {
    exchange->consumer = consumer;
    ackline_status status = run(exchange, error);
    bool left_early = exchange->hung_up && !count_is_reached(exchange);
    if (left_early)
        stop_as_failed();
    await_exit(exchange);
    judge_child(exchange, left_early);
    return status;
}

void exec_end(struct exchange *exchange) {
    if (!exchange)
        return;
    int64_t left_ms = exchange->options.close_ms - stop_age_ms();
    child_end(&exchange->child, left_ms < PATIENCE_MS ? left_ms : PATIENCE_MS);
    buffer_free(&exchange->lines);
    held_free(&exchange->held);
    free(exchange);
}

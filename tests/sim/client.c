/* The Kafka client: one queue of news, and one of prefetched records for all partitions. */
#include "member.h"

void client_tell(struct member *member, struct news news) {
    struct client *client = &member->client;
    struct news *kept = scratch(sizeof *kept);
    *kept = news;
    *(client->news ? &client->last_news->next : &client->news) = kept;
    client->last_news = kept;
    engine_wake(member);
}

struct news *client_next_news(struct member *member) {
    struct news *news = member->client.news;
    if (news)
        member->client.news = news->next;
    return news;
}

static bool is_full(const struct client *client) {
    return client->tail - client->head == QUEUE_MAX;
}

static bool has_more(const struct fetcher *fetcher, const struct log *log) {
    return fetcher->on && !fetcher->paused &&
           (fetcher->diverged || fetcher->next != log->end || fetcher->told_end != log->end);
}

static void fetch_partition(struct client *client, struct log *log) {
    struct fetcher *fetcher = &client->fetchers[log->index];
    int earliest = (int)max64(fetcher->from, log->start);
    if (fetcher->next > earliest && fetcher->next <= log->end && strikes(FAULT_CLIENT_REPEATS))
        fetcher->next = (int)max64(earliest, fetcher->next - between(1, 4));
    fetcher->log_end = log->end;

    for (int64_t left = between(1, 24); left && !is_full(client) && has_more(fetcher, log);) {
        struct message message = {MESSAGE_RECORD, log, fetcher->next, fetcher->version};
        if (fetcher->diverged || fetcher->next < log->start || fetcher->next > log->end) {
            message.type = MESSAGE_RESET;
            fetcher->on = false;
        } else if (fetcher->next == log->end) {
            message.type = MESSAGE_END;
            fetcher->told_end = log->end;
        } else if (!(log->records & only(fetcher->next++))) {
            continue;
        }
        client->queue[client->tail++ % QUEUE_MAX] = message;
        left--;
    }
}

static void fetch(void *argument) {
    struct member *member = argument;
    struct client *client = &member->client;
    unsigned tail = client->tail;
    int64_t first = between(0, sim.plan.partitions - 1);
    for (int i = 0; i < sim.plan.partitions; i++) {
        struct log *log = &logs[(first + i) % sim.plan.partitions];
        if (has_more(&client->fetchers[log->index], log))
            fetch_partition(client, log);
    }
    client->fetch_due = false;
    client_fetch_soon(member);
    /* As librdkafka does, it wakes the engine only for a queue that was empty. */
    if (client->head == tail && client->tail != tail)
        engine_wake(member);
}

void client_fetch_soon(struct member *member) {
    struct client *client = &member->client;
    if (client->fetch_due || is_full(client) || member->stopped)
        return;
    for (int i = 0; i < sim.plan.partitions && !client->fetch_due; i++)
        client->fetch_due = has_more(&client->fetchers[i], &logs[i]);
    if (client->fetch_due)
        after(between(sim.plan.rtt / 2, sim.plan.rtt), member, fetch, member);
}

bool client_next_message(struct member *member, struct message *message) {
    struct client *client = &member->client;
    while (client->head != client->tail) {
        bool was_full = is_full(client);
        *message = client->queue[client->head++ % QUEUE_MAX];
        if (was_full)
            client_fetch_soon(member);
        struct fetcher *fetcher = &client->fetchers[message->log->index];
        if (message->version != fetcher->version)
            continue;
        if (message->type == MESSAGE_RECORD)
            fetcher->handed = message->slot + 1;
        return true;
    }
    return false;
}

/* Drops what was prefetched, to fetch it again. */
static void rewind_fetcher(struct member *member, struct fetcher *fetcher) {
    fetcher->version++;
    fetcher->next = fetcher->handed;
    fetcher->told_end = -1;
    client_fetch_soon(member);
}

void client_start(struct member *member, struct log *log, int64_t offset) {
    struct fetcher *fetcher = &member->client.fetchers[log->index];
    if (offset < 0)
        fetcher->from = offset == FETCH_LATEST ? log->end : log->start;
    else
        fetcher->from = slot_of(log, offset);
    fetcher->handed = fetcher->from;
    fetcher->on = true;
    fetcher->diverged = false;
    rewind_fetcher(member, fetcher);
}

void client_stop(struct member *member, const struct log *log) {
    struct fetcher *fetcher = &member->client.fetchers[log->index];
    fetcher->on = fetcher->paused = false;
    fetcher->version++;
}

void client_pause(struct member *member, const struct log *log, bool paused) {
    struct fetcher *fetcher = &member->client.fetchers[log->index];
    if (fetcher->paused == paused)
        return;
    fetcher->paused = paused;
    fetcher->on = true; /* so a reset that the pause dropped from the queue is found again */
    rewind_fetcher(member, fetcher);
}

void client_notice_truncation(struct member *member, const struct log *log) {
    struct fetcher *fetcher = &member->client.fetchers[log->index];
    fetcher->diverged |= fetcher->next > log->end;
    client_fetch_soon(member);
}

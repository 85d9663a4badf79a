/* Tells the core what Kafka said, as lib/runtime/news.c does. */
#include "member.h"

#include <string.h>

static void assign(struct member *member, struct log *log) {
    TRACE(member, "is assigned p%d", log->index);
    core_assign(member->core, log->name);
    if (!member->stopping)
        saw_assign(member, log);
}

static void revoke(struct member *member, struct log *log) {
    struct shadow *shadow = member->account.shadows[log->index];
    TRACE(member, "is to give up p%d", log->index);
    mark(sim.plan.cooperative ? PATH_REVOKE_COOPERATIVE : PATH_REVOKE_EAGER);
    core_revoke(member->core, log->name);
    if (shadow)
        shadow->revoked = true;
}

static void lose(struct member *member, struct log *log) {
    struct shadow *shadow = member->account.shadows[log->index];
    TRACE(member, "has lost p%d", log->index);
    mark(PATH_LOST);
    core_lose(member->core, log->name);
    if (shadow)
        saw_end(shadow);
}

static void rebalance(struct member *member, const struct news *news,
                      void (*change)(struct member *, struct log *)) {
    for (int i = 0; i < sim.plan.partitions; i++)
        if (has(news->partitions, i))
            change(member, &logs[i]);
    if (news->type == NEWS_ASSIGNED)
        return;
    struct engine *engine = &member->engine;
    int64_t limit_ms = member->settings.drain_ms + member->settings.commit.timeout_ms;
    engine->revoking = true;
    engine->release_by = sim.now + limit_ms * MILLISECOND - engine->lateness;
    core_await_release(member->core);
}

static void saw_all_lost(struct member *member) {
    member_notice_stop(member);
    FOR_EACH_SHADOW (member, shadow)
        saw_end(shadow);
}

static void committed(struct member *member, const struct request *request) {
    static const char *const words[] = {
        "confirmed", "failed", "refused", "metadata too large", "request too large", "forbidden",
    };
    TRACE(member, "hears of its commit: %s", words[request->result]);
    size_t longest = 0;
    for (size_t i = 0; i < request->count; i++) {
        const struct state *state = &request->entries[i].state;
        longest = strlen(state->metadata) > longest ? strlen(state->metadata) : longest;
        saw_entry_result(request->entries[i].shadow, state, request->result);
    }
    saw_commit_result(member, request->result, longest);
    core_committed(member->core, request->result, words[request->result]);
    if (request->result == COMMIT_FORBIDDEN)
        saw_all_lost(member);
}

static void dead_lettered(struct member *member, const struct letter *letter) {
    static const char *const words[] = {"stored", "misdirected", "failed", "refused"};
    TRACE(member, "hears of the dead letter " RECORD_FORMAT ": %s",
          RECORD(letter->shadow->log, letter->slot), words[letter->result]);
    core_dead_lettered(member->core, letter->ticket, letter->result, words[letter->result]);
    if (letter->result == LETTER_STORED)
        saw_letter_stored(letter->shadow, letter->slot);
}

void take_news(struct member *member, const struct news *news) {
    switch (news->type) {
    case NEWS_ASSIGNED:
        rebalance(member, news, assign);
        break;
    case NEWS_REVOKED:
        rebalance(member, news, revoke);
        break;
    case NEWS_LOST:
        rebalance(member, news, lose);
        break;
    case NEWS_COMMITTED:
        committed(member, news->request);
        break;
    case NEWS_LETTER:
        dead_lettered(member, news->letter);
        break;
    case NEWS_FENCED:
        core_fail(member->core, ACKLINE_ERR_KAFKA, "fenced");
        core_lose_all(member->core);
        saw_all_lost(member);
        break;
    }
}

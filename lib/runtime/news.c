/* Tells the core what Kafka said. */
#include "runtime/engine.h"

static void report(struct engine *engine, ackline_level level, int32_t code, const char *text) {
    ackline_event event = plain_event(level, text);
    event.kafka_error = code;
    core_report(engine->core, &event);
}

static void rebalance(struct engine *engine, const struct news *news,
                      void (*change)(struct core *, struct partition)) {
    for (size_t i = 0; i < news->partition_count; i++)
        change(engine->core, client_rebalanced(engine->client, i));
    engine->rebalanced = true;
    if (news->type != NEWS_ASSIGNED) {
        engine->revoking = true;
        core_await_release(engine->core);
    }
}

static void reach_end(struct engine *engine, const struct news *news) {
    struct tenure *tenure = core_receiver(engine->core, news->partition);
    if (!tenure)
        return;
    if (core_needs_log_end(tenure))
        core_log_end(engine->core, tenure, news->offset);
    core_end_of_partition(engine->core, tenure, news->offset);
}

static void reset(struct engine *engine, const struct news *news) {
    struct tenure *tenure = core_receiver(engine->core, news->partition);
    if (!tenure)
        return;
    /* Unlike records, this news outlives a restart, and may be about an earlier tenure. If it is
     * true of this one it will come again. A truncation names no offset. */
    if (news->offset >= 0 && news->offset != core_position(tenure)) {
        engine->astray = true;
        return;
    }
    /* The new tenure will not know of a pause, so would never lift it. */
    (void)client_pause(engine->client, news->partition, false);
    core_reset(engine->core, news->partition, news->text);
}

void take_news(struct engine *engine, const struct news *news) {
    struct core *core = engine->core;
    switch (news->type) {
    case NEWS_ASSIGNED:
        rebalance(engine, news, core_assign);
        break;
    case NEWS_REVOKED:
        rebalance(engine, news, core_revoke);
        break;
    case NEWS_LOST:
        rebalance(engine, news, core_lose);
        break;
    case NEWS_COMMITTED:
        core_committed(core, news->commit, news->text);
        break;
    case NEWS_RESET:
        reset(engine, news);
        break;
    case NEWS_END:
        reach_end(engine, news);
        break;
    case NEWS_ASTRAY:
        engine->astray = true;
        break;
    case NEWS_REPORT:
        /* What follows from a fatal error would only draw the eye away from it. */
        if (core_failure(core, NULL) != ACKLINE_ERR_KAFKA)
            report(engine, news->level, news->code, news->text);
        break;
    case NEWS_FATAL:
    case NEWS_FENCED:
        if (!core_failure(core, NULL))
            core_fail(core, ACKLINE_ERR_KAFKA, "%s", news->text);
        if (news->type == NEWS_FENCED)
            core_lose_all(core);
        break;
    }
}

void take_receipt(struct engine *engine, const struct receipt *receipt) {
    if (receipt->ticket)
        core_dead_lettered(engine->core, receipt->ticket, receipt->result, receipt->text);
    else
        report(engine, receipt->level, 0, receipt->text);
}

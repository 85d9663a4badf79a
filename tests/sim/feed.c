/* Moves records from the client into the core, as lib/runtime/feed.c does. */
#include "member.h"

enum { CHUNK = 8 };

static bool peek(struct member *member) {
    struct engine *engine = &member->engine;
    if (!engine->holds_message)
        engine->holds_message = client_next_message(member, &engine->message);
    return engine->holds_message;
}

static void tell_log_end(struct member *member, struct tenure *tenure, const struct log *log) {
    if (!core_needs_log_end(tenure))
        return;
    int end = member->client.fetchers[log->index].log_end;
    core_log_end(member->core, tenure, log->offsets[end]);
    saw_log_end(member->account.shadows[log->index], end);
}

/* Takes the message in hand, and those after it in its partition that fit. */
static size_t gather(struct member *member, struct arrival *chunk, int *slots, struct load room) {
    const struct message *next = &member->engine.message;
    struct log *log = next->log;
    bool by_key = member->settings.delivery.order == ORDER_KEY;
    size_t count = 0;
    do {
        int slot = slots[count] = next->slot;
        chunk[count++] = (struct arrival){log->offsets[slot], payload_new(member, log, slot),
                                          by_key ? log->keys[slot] : 0, log->bytes[slot]};
        room.bytes -= log->bytes[slot];
        member->engine.holds_message = false;
    } while (peek(member) && (int64_t)count < min64(room.records, CHUNK) &&
             next->type == MESSAGE_RECORD && next->log == log &&
             log->bytes[next->slot] <= room.bytes);
    return count;
}

/* False if the record has no room. */
static bool feed_run(struct member *member, struct tenure *tenure, struct log *log) {
    struct shadow *shadow = member->account.shadows[log->index];
    struct load room = core_room(member->core, tenure, log->bytes[member->engine.message.slot]);
    if (room.records == 0) {
        mark(PATH_WINDOW_FULL);
        return false;
    }
    tell_log_end(member, tenure, log);

    struct arrival chunk[CHUNK];
    int slots[CHUNK];
    size_t count = gather(member, chunk, slots, room);
    core_receive(member->core, tenure, chunk, count);
    slot_set taken = 0;
    for (size_t i = 0; i < count; i++) {
        saw_position(shadow, slots[i], slots[i] + 1);
        if (chunk[i].payload)
            payload_free(chunk[i].payload);
        else
            taken |= only(slots[i]);
    }
    TRACE(member, "receives %zu records, and opens %s", count,
          taken ? set_text(log, taken) : "none");
    saw_received(shadow, taken);
    if (one_in(16))
        core_sweep(member->core, payload_move);
    return true;
}

static void reset(struct member *member, struct log *log) {
    uint32_t errors = member->account.errors;
    mark(PATH_RESET);
    member->client.fetchers[log->index].paused = false;
    core_reset(member->core, log->name, "out of range");
    REQUIRE("no-loss", member->account.errors > errors, "p%d is reset in silence", log->index);
    if (member->settings.offset_reset != RESET_ERROR)
        saw_reset(member->account.shadows[log->index]);
}

static void reach_end(struct member *member, struct tenure *tenure, struct log *log, int end) {
    TRACE(member, "reaches the end of p%d at %" PRId64, RECORD(log, end));
    tell_log_end(member, tenure, log);
    core_end_of_partition(member->core, tenure, log->offsets[end]);
    saw_position(member->account.shadows[log->index], end, end);
}

/* Whether it fed anything. */
bool feed_records(struct member *member) {
    bool fed = false;
    for (; peek(member) && !member->stopping; fed = true) {
        struct message message = member->engine.message;
        struct tenure *tenure = core_receiver(member->core, message.log->name);
        REQUIRE("no-stale", !tenure || member->account.shadows[message.log->index],
                "p%d takes records after its tenure", message.log->index);
        if (tenure && message.type == MESSAGE_RECORD) {
            if (!feed_run(member, tenure, message.log))
                break;
        } else {
            member->engine.holds_message = false;
            if (tenure && message.type == MESSAGE_END)
                reach_end(member, tenure, message.log, message.slot);
            else if (tenure)
                reset(member, message.log);
        }
        turn_end(member);
    }
    return fed;
}

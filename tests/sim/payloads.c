/* Each payload is freed once, and never while the application can see it. */
#include "member.h"

struct payload *payload_new(struct member *member, struct log *log, int slot) {
    struct payload *payload = scratch(sizeof *payload);
    *payload = (struct payload){.member = member, .log = log, .slot = slot};
    member->payloads++;
    return payload;
}

void payload_free(void *argument) {
    struct payload *payload = argument;
    REQUIRE("contract", !payload->freed && !payload->viewers,
            "the payload of " RECORD_FORMAT " is freed twice, or while in use",
            RECORD(payload->log, payload->slot));
    payload->freed = true;
    payload->member->payloads--;
}

void *payload_move(void *argument) {
    struct payload *payload = argument;
    payload_free(payload);
    mark(PATH_SWEPT);
    return payload_new(payload->member, payload->log, payload->slot);
}

void payloads_collect(struct member *member) {
    void *payloads[8];
    for (size_t count; (count = core_collect(member->core, payloads, 8));)
        for (size_t i = 0; i < count; i++)
            payload_free(payloads[i]);

    int needed = 0;
    FOR_EACH_SHADOW (member, shadow)
        needed += size_of(open_in(shadow));
    for (int i = 0; i < WORKERS_MAX; i++)
        needed += member->app.workers[i].count;
    REQUIRE("bounded", member->payloads <= needed, "%d payloads are kept, and %d are needed",
            member->payloads, needed);
}

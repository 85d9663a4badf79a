/* TIME: commit commit.time_ms after the last commit. */
#include "policy/policy.h"

static int64_t decide(const ackline_policy_input *input) {
    int64_t due_ms = input->last_commit_ms + input->time_ms;
    return input->now_ms >= due_ms ? ACKLINE_COMMIT_NOW : due_ms;
}

const ackline_policy policy_time = {
    .size = sizeof(ackline_policy),
    .name = "TIME",
    .decide = decide,
};

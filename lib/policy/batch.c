/* BATCH: commit when a batch ends. */
#include "policy/policy.h"

static int64_t decide(const ackline_policy_input *input) {
    /* When idle, no batch is coming to an end that a late ack could wait for. */
    bool due = input->cause == ACKLINE_POLICY_BATCH_ENDED || input->idle;
    return due ? ACKLINE_COMMIT_NOW : ACKLINE_NOT_YET;
}

const ackline_policy policy_batch = {
    .size = sizeof(ackline_policy),
    .name = "BATCH",
    .decide = decide,
};

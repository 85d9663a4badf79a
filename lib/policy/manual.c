/* MANUAL: the application acks by ticket, and commits are due as under BATCH. */
#include "policy/policy.h"

static int64_t decide(const ackline_policy_input *input) {
    return policy_batch.decide(input);
}

const ackline_policy policy_manual = {
    .size = sizeof(ackline_policy),
    .name = "MANUAL",
    .flags = ACKLINE_POLICY_MANUAL,
    .decide = decide,
};

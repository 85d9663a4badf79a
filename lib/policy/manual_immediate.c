/* MANUAL_IMMEDIATE: the application acks by ticket, and commits are due as under RECORD. */
#include "policy/policy.h"

static int64_t decide(const ackline_policy_input *input) {
    return policy_record.decide(input);
}

const ackline_policy policy_manual_immediate = {
    .size = sizeof(ackline_policy),
    .name = "MANUAL_IMMEDIATE",
    .flags = ACKLINE_POLICY_MANUAL | ACKLINE_POLICY_SYNC | ACKLINE_POLICY_ACK_WAITS,
    .decide = decide,
};

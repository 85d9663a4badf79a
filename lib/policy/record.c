/* RECORD: commit on each settled record. */
#include "policy/policy.h"

static int64_t decide(const ackline_policy_input *input) {
    return input->cause == ACKLINE_POLICY_SETTLED ? ACKLINE_COMMIT_NOW : ACKLINE_NOT_YET;
}

const ackline_policy policy_record = {
    .size = sizeof(ackline_policy),
    .name = "RECORD",
    .flags = ACKLINE_POLICY_SYNC | ACKLINE_POLICY_ACK_WAITS,
    .decide = decide,
};

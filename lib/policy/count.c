/* COUNT: commit after commit.count settled records. */
#include "policy/policy.h"

static int64_t decide(const ackline_policy_input *input) {
    return input->settled >= input->count ? ACKLINE_COMMIT_NOW : ACKLINE_NOT_YET;
}

const ackline_policy policy_count = {
    .size = sizeof(ackline_policy),
    .name = "COUNT",
    .decide = decide,
};

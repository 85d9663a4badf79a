/* COUNT_TIME: commit when COUNT or TIME would. Both measure from the last commit. */
#include "policy/policy.h"

static int64_t decide(const ackline_policy_input *input) {
    if (policy_count.decide(input) == ACKLINE_COMMIT_NOW)
        return ACKLINE_COMMIT_NOW;
    return policy_time.decide(input);
}

const ackline_policy policy_count_time = {
    .size = sizeof(ackline_policy),
    .name = "COUNT_TIME",
    .decide = decide,
};

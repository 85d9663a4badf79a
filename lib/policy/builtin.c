#include "policy/policy.h"

const ackline_policy *const builtin_policies[] = {
    &policy_record,
    &policy_batch,
    &policy_time,
    &policy_count,
    &policy_count_time,
    &policy_manual,
    &policy_manual_immediate,
    NULL,
};

/* The built-in policies. They use the public interface and nothing else. */
#ifndef ACKLINE_POLICY_POLICY_H
#define ACKLINE_POLICY_POLICY_H

#include <ackline.h>

extern const ackline_policy policy_record;
extern const ackline_policy policy_batch;
extern const ackline_policy policy_time;
extern const ackline_policy policy_count;
extern const ackline_policy policy_count_time;
extern const ackline_policy policy_manual;
extern const ackline_policy policy_manual_immediate;

/* All seven, then NULL. */
extern const ackline_policy *const builtin_policies[];

#endif

/* Weighs settings against each other: a default gives way to a setting, and two settings that
 * contradict each other are refused. */
#ifndef ACKLINE_CONFIG_RECONCILE_H
#define ACKLINE_CONFIG_RECONCILE_H

#include "config/store.h"

ackline_status reconcile_profile(const ackline_config *config, struct profile *profile,
                                 ackline_error *error);

#endif

/* A profile is a config resolved for one consumer: checked as a whole, with the defaults filled
 * in, and sharing no memory with the config that it came from. */
#ifndef ACKLINE_CONFIG_PROFILE_H
#define ACKLINE_CONFIG_PROFILE_H

#include "core/settings.h"

struct kafka_property {
    char *name;
    char *value;
    bool secret; /* never print the value */
};

struct hooks {
    ackline_event_hook event;
    void *event_context;
    ackline_worker_start worker_start;
    ackline_worker_stop worker_stop;
    ackline_kafka_hook kafka_conf;
    void *kafka_conf_context;
};

struct profile {
    struct settings settings;
    struct hooks hooks;
    char *policy_name; /* what settings.commit.policy.name points to */
    char *brokers;
    char *group;
    char **topics;
    size_t topic_count;
    char *dead_letter_topic; /* may hold "{topic}" */
    /* In the order to apply them; auto.offset.reset is among them as the user wrote it. */
    struct kafka_property *kafka;
    size_t kafka_count;
};

ackline_status profile_resolve(const ackline_config *config, struct profile **profile,
                               ackline_error *error);
void profile_free(struct profile *profile);

#endif

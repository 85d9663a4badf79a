/* A config is the list of what was set, oldest first. A failed load is undone by cutting the
 * list short, and the settings are weighed against each other only when a profile is resolved. */
#ifndef ACKLINE_CONFIG_STORE_H
#define ACKLINE_CONFIG_STORE_H

#include "config/bounds.h"
#include "config/keys.h"
#include "config/profile.h"

/* One value, or one item of a list. */
struct entry {
    enum key_id key;
    struct place place;
    int64_t number;
    const char *property; /* the name, under `kafka` */
    const char *text;
    bool secret;
    bool continues; /* adds to the topics before it */
};

struct added_policy {
    struct added_policy *next;
    ackline_policy policy;
    char name[NAME_BYTES_MAX + 1];
};

struct ackline_config {
    struct entry **entries;
    size_t count, capacity;
    char *file; /* the last one loaded */
    struct added_policy *policies;
    struct hooks hooks;
};

/* Copies the entry and its strings. */
ackline_status store_add(ackline_config *config, const struct entry *entry, ackline_error *error);
void store_truncate(ackline_config *config, size_t count);

/* The last entry for a key, looking no further back than number `first`; or NULL. */
const struct entry *store_last(const ackline_config *config, enum key_id key, size_t first);

/* The entry's text, if a message may show it. */
const char *entry_shown(const struct entry *entry);

#endif

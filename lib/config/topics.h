/* Topic names and patterns. */
#ifndef ACKLINE_CONFIG_TOPICS_H
#define ACKLINE_CONFIG_TOPICS_H

#include "config/bounds.h"

#include <stdbool.h>

#define TOPIC_PLACEHOLDER "{topic}"
#define TOPIC_RULE "1 to 249 letters, digits, '.', '_' and '-'"

bool topic_is_legal(const char *name);

/* Writes `form` with `topic` for each {topic}. False if that is too long for a name. */
bool topic_fill(const char *form, const char *topic, char name[TOPIC_BYTES_MAX + 1]);

/* Whether an item of `topics`, a name or a pattern, is known to subscribe to `name`. */
bool topic_matches(const char *subscription, const char *name);

#endif

/* What the config reader needs to know about librdkafka's properties. */
#ifndef ACKLINE_KAFKA_PROPERTY_H
#define ACKLINE_KAFKA_PROPERTY_H

#include <stdbool.h>
#include <stddef.h>

/* Whether the librdkafka in use has a property of this name. */
bool kafka_property_exists(const char *name);

/* Whether it would take this value. If not, `why` says so in librdkafka's words. */
bool kafka_property_check(const char *name, const char *value, char *why, size_t why_size);

#endif

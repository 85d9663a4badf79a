#include "config/topics.h"

#include "config/reader.h"
#include "config/text.h"
#include "kafka/property.h"

#include <regex.h>
#include <stdlib.h>
#include <string.h>

bool topic_is_legal(const char *name) {
    return name[0] && strlen(name) <= TOPIC_BYTES_MAX && text_only(name, NAME_CHARACTERS) &&
           strcmp(name, ".") != 0 && strcmp(name, "..") != 0;
}

bool topic_fill(const char *form, const char *topic, char name[TOPIC_BYTES_MAX + 1]) {
    size_t size = 0;
    while (*form) {
        bool placeholder = text_starts(form, TOPIC_PLACEHOLDER);
        size_t more = placeholder ? strlen(topic) : 1;
        if (size + more > TOPIC_BYTES_MAX)
            return false;
        memcpy(name + size, placeholder ? topic : form, more);
        size += more;
        form += placeholder ? strlen(TOPIC_PLACEHOLDER) : 1;
    }
    name[size] = '\0';
    return true;
}

bool topic_matches(const char *subscription, const char *name) {
    if (subscription[0] != '^')
        return strcmp(subscription, name) == 0;
    regex_t regex;
    if (regcomp(&regex, subscription, REG_EXTENDED | REG_NOSUB) != 0)
        return false;
    bool matches = regexec(&regex, name, 0, NULL, 0) == 0;
    regfree(&regex);
    return matches;
}

/* How many copies the {m,n} at `at` makes, or -1 if it is backwards. */
static long copies_in_braces(const char *at) {
    char *end = NULL;
    long low = strtol(at + 1, &end, 10);
    long high = end[0] == ',' && end[1] != '}' ? strtol(end + 1, NULL, 10) : low;
    if (high < low)
        return -1;
    return high < 2 ? 2 : high;
}

/* The C library's regex compiler takes time and memory that multiply with each repeat of a
 * repeat, and its matcher does with back references. */
static const char *find_costly_part(const char *pattern) {
    long repeats = 1;
    for (const char *at = pattern + 1; *at; at++) {
        long copies = 1;
        if (at[0] == '\\' && at[1]) {
            if (strchr(DIGITS "bB<>`'", *++at))
                return "it has a back reference or a word boundary";
        } else if (strchr("*+{", *at) && strchr("*+?}", at[-1])) {
            return "it repeats a repeat";
        } else if (*at == '{') {
            copies = copies_in_braces(at);
        } else if (strchr("*+", *at) && at[-1] == ')') {
            copies = 2;
        }
        if (copies < 0)
            return "a {min,max} is backwards";
        if (copies > PATTERN_REPEATS_MAX / repeats)
            return "its repeat counts are too high";
        repeats *= copies;
    }
    return NULL;
}

static const char *find_pattern_fault(const char *pattern) {
    if (strlen(pattern) > PATTERN_BYTES_MAX || text_has_control(pattern))
        return "it is too long, or has a control character";
    const char *costly = find_costly_part(pattern);
    if (costly)
        return costly;
    /* The check cannot take commas, and {1} is as valid as {1,3}. */
    char plain[PATTERN_BYTES_MAX + 1];
    size_t size = 0;
    for (const char *at = pattern; *at; at++) {
        if (*at == ',')
            at += strspn(at + 1, DIGITS);
        else
            plain[size++] = *at;
    }
    plain[size] = '\0';
    return kafka_pattern_compiles(plain) ? NULL : "check its brackets and repeats";
}

static ackline_status take_topic(struct reader *reader, const char *topic) {
    const char *fault = topic[0] == '^' ? find_pattern_fault(topic) : NULL;
    if (fault)
        return REFUSE(&reader->place, reader->error,
                      "\"%.100s\" is not a usable regular expression: %s",
                      value_shown(reader, topic), fault);
    if (topic[0] != '^' && !topic_is_legal(topic))
        return REFUSE(&reader->place, reader->error,
                      "\"%.100s\" is not a topic name; write " TOPIC_RULE
                      ", or start with ^ for a regular expression",
                      value_shown(reader, topic));
    if (reader->topics == LIST_ITEMS_MAX)
        return REFUSE(&reader->place, reader->error, "the list is over the limit of %d items",
                      LIST_ITEMS_MAX);
    struct entry entry = {.key = KEY_TOPICS, .text = topic, .continues = reader->topics++ > 0};
    return value_store(reader, entry);
}

/* As strsep on commas, but those in a pattern's brackets, as in {1,3}, belong to it. */
static char *cut_topic(char **rest) {
    char *start = *rest;
    char *at = start;
    for (size_t depth = 0; *at && (*at != ',' || depth > 0); at++) {
        if (at[0] == '\\' && at[1])
            at++;
        else if (strchr("([{", *at))
            depth++;
        else if (strchr(")]}", *at) && depth > 0)
            depth--;
    }
    *rest = *at ? at + 1 : NULL;
    *at = '\0';
    return text_trim(start);
}

ackline_status topics_take(struct reader *reader, char *text) {
    if (text_only(text, "," BLANKS))
        return REFUSE(&reader->place, reader->error, "it is empty; write the name of a topic");
    ackline_status status = ACKLINE_OK;
    while (text && status == ACKLINE_OK) {
        const char *topic = cut_topic(&text);
        if (*topic)
            status = take_topic(reader, topic);
    }
    return status;
}

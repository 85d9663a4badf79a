/* Finds what a misspelt word was meant to be. */
#ifndef ACKLINE_CONFIG_SUGGEST_H
#define ACKLINE_CONFIG_SUGGEST_H

#include "config/bounds.h"

#include <stddef.h>

/* Set `word`, zero the rest, and offer each candidate. `best` stays empty if none is close. */
struct suggestion {
    const char *word;
    char best[NAME_BYTES_MAX + 1];
    size_t distance;
};

void suggest_offer(struct suggestion *suggestion, const char *candidate);

/* Compares the word with `spelling`, and suggests `candidate` if that is the closest yet. */
void suggest_offer_as(struct suggestion *suggestion, const char *spelling, const char *candidate);

#endif

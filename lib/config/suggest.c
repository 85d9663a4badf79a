#include "config/suggest.h"

#include "config/text.h"

#include <string.h>

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

/* Case and the choice of separator cost nothing. */
static char fold(char c) {
    return text_lower((char)(c == '-' || c == '.' ? '_' : c));
}

/* Counts insertions, deletions, replacements and swaps of neighbours. */
static size_t edit_distance(const char *a, size_t a_size, const char *b, size_t b_size) {
    size_t rows[3][NAME_BYTES_MAX + 1] = {{0}};
    for (size_t j = 0; j <= b_size; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a_size; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3];
        const size_t *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b_size; j++) {
            size_t replace = above[j - 1] + (fold(a[i - 1]) != fold(b[j - 1]));
            row[j] = least(replace, least(above[j], row[j - 1]) + 1);
            if (i > 1 && j > 1 && fold(a[i - 1]) == fold(b[j - 2]) &&
                fold(a[i - 2]) == fold(b[j - 1]))
                row[j] = least(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a_size % 3][b_size];
}

void suggest_offer_as(struct suggestion *suggestion, const char *spelling, const char *candidate) {
    size_t word_size = strlen(suggestion->word);
    size_t size = strlen(spelling);
    if (word_size > NAME_BYTES_MAX || size > NAME_BYTES_MAX)
        return;
    size_t distance = edit_distance(suggestion->word, word_size, spelling, size);
    bool close = distance <= least(4, 1 + size / 5);
    /* "timeout" for "timeout_ms", or "attempts" for "max_attempts". */
    bool part = word_size >= 4 && 2 * word_size >= size && strcasestr(spelling, suggestion->word);
    if ((close || part) && (!suggestion->best[0] || distance < suggestion->distance)) {
        line_format(suggestion->best, sizeof suggestion->best, "%s", candidate);
        suggestion->distance = distance;
    }
}

void suggest_offer(struct suggestion *suggestion, const char *candidate) {
    suggest_offer_as(suggestion, candidate, candidate);
}

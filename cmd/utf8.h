#ifndef ACKLINE_CMD_UTF8_H
#define ACKLINE_CMD_UTF8_H

#include <stddef.h>

/* The length of the character that starts at `at`, or 0 if the bytes before `end` are not one.
 * Overlong forms, surrogates and code points past U+10FFFF are not characters. */
static inline size_t utf8_length(const unsigned char *at, const unsigned char *end) {
    if (*at < 0x80)
        return 1;
    if (*at < 0xc2 || *at > 0xf4)
        return 0;
    size_t length = *at < 0xe0 ? 2 : *at < 0xf0 ? 3 : 4;
    unsigned lowest = *at == 0xe0 ? 0xa0 : *at == 0xf0 ? 0x90 : 0x80;
    unsigned highest = *at == 0xed ? 0x9f : *at == 0xf4 ? 0x8f : 0xbf;
    if ((size_t)(end - at) < length || at[1] < lowest || at[1] > highest)
        return 0;
    for (size_t i = 2; i < length; i++)
        if ((at[i] & 0xc0) != 0x80)
            return 0;
    return length;
}

#endif

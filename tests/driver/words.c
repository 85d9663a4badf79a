#include "words.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

_Noreturn void die(const char *problem, const char *detail) {
    fprintf(stderr, "driver: %s: %s\n", problem, detail);
    _Exit(2);
}

void *resize(void *block, size_t count, size_t size) {
    block = reallocarray(block, count ? count : 1, size);
    if (!block)
        die("cannot go on", "out of memory");
    return block;
}

bool accept_word(char **line, const char *word) {
    size_t length = strlen(word);
    if (strncmp(*line, word, length) != 0)
        return false;
    char *rest = *line + length;
    if (word[length - 1] != '=' && *rest != ' ' && *rest != '\0')
        return false;
    *line = rest + strspn(rest, " ");
    return true;
}

char *next_word(char **line) {
    char *word = *line;
    if (*word == '\0')
        die("the line ends early", "expected a word");
    char *end = word + strcspn(word, " ");
    *line = end + strspn(end, " ");
    *end = '\0';
    return word;
}

int64_t next_number(char **line) {
    char *end = NULL;
    int64_t number = strtoll(*line, &end, 10);
    if (end == *line)
        die("expected a number", *line);
    *line = end + strspn(end, " .");
    return number;
}

int64_t next_number_or(char **line, int64_t otherwise) {
    return isdigit((unsigned char)**line) ? next_number(line) : otherwise;
}

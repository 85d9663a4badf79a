/* Reading a line word by word. A line that makes no sense is a bug in the test, and is fatal. */
#ifndef DRIVER_WORDS_H
#define DRIVER_WORDS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

_Noreturn void die(const char *problem, const char *detail);

/* realloc that cannot fail. */
void *resize(void *block, size_t count, size_t size);

/* Consumes the next word if it is `word`. One that ends in '=' need only start with it. */
bool accept_word(char **line, const char *word);

/* Consumes the next word, which must be there. */
char *next_word(char **line);

int64_t next_number(char **line);
int64_t next_number_or(char **line, int64_t otherwise);

#endif

/* Each test starts with a fresh `config`, in an empty working directory of its own. */
#ifndef ACKLINE_TESTS_CONFIG_FIXTURE_H
#define ACKLINE_TESTS_CONFIG_FIXTURE_H

#include "suite.h"

#include <ackline.h>

/* The keys that have no default, with no newline, so that what follows is on line 1. */
#define REQUIRED "brokers = \"b:1\"; group = \"g\"; topics = [\"t\"]; "

#define LENGTH(array) ((int)(sizeof(array) / sizeof *(array)))

extern ackline_config *config;
extern ackline_error problem;

TCase *fixture_case(Suite *suite);
void start_again(void);

void write_bytes(const char *path, const char *bytes, size_t size);
void write_text(const char *path, const char *text);

/* Loads the text as the file a.conf. */
ackline_status try_load(const char *text);
void load(const char *text);
void set(const char *key, const char *value);

/* These last until the next call of either. */
const char *get(const char *key);
const char *describe(void);

/* The message with which loading the text, or checking it as a whole, is refused. */
const char *refusal(const char *text);

void expect_part(const char *text, const char *part);
void expect_no_part(const char *text, const char *part);

#endif

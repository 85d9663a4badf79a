/* The reference pages. The tables of docs/config.md come from the key table, and the man page
 * comes from docs/config.md. */
#ifndef ACKLINE_TESTS_CONFIG_PAGES_H
#define ACKLINE_TESTS_CONFIG_PAGES_H

#include "config/text.h"

/* Takes the Markdown that docs/config.md uses, and cuts it up. */
void write_man_page(struct text *out, char *markdown);

#endif

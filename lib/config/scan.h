/* The pre-scan. libconfig wraps wide integers, joins strings that lack a comma, drops what follows
 * an unclosed comment, exits on some @includes, and leaks on a syntax error that it does not
 * explain. So it is given only text that has been checked here, and rewritten in a plain form. */
#ifndef ACKLINE_CONFIG_SCAN_H
#define ACKLINE_CONFIG_SCAN_H

#include <ackline.h>

/* In `*plain` every name is a key and every value a string or a list of them, each on the line
 * that it had: free() it. */
ackline_status scan_text(const char *file, const char *text, char **plain, ackline_error *error);

#endif

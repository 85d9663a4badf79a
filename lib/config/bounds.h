/* What a config may hold. The reference pages take their figures from here. */
#ifndef ACKLINE_CONFIG_BOUNDS_H
#define ACKLINE_CONFIG_BOUNDS_H

#define FILE_BYTES_MAX 1048576     /* a config file, and each ${file:} */
#define EXPANDED_BYTES_MAX 4194304 /* all the values of one file together, after expansion */
#define LIST_ITEMS_MAX 10000
#define NAME_BYTES_MAX 127 /* a key, policy, property or variable */
#define TOPIC_BYTES_MAX 249
#define PATTERNS_MAX 100
#define PATTERN_BYTES_MAX 4096 /* as written, and with its repeats written out */
#define PATTERN_DEPTH_MAX 16
#define PATTERN_EMPTY_GROUPS_MAX 8
#define TIME_MS_MAX 2147483647

#endif

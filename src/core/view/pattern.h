/* Patterns for names, where * stands for any text and ? for one byte. (fnmatch may call malloc.) */
#ifndef TL_CORE_VIEW_PATTERN_H
#define TL_CORE_VIEW_PATTERN_H

#include <stdbool.h>

/* Takes a comma-separated list, such as "parse*,lex*,-*_slow". A name must match one of the plain
 * patterns, if there are any, and none of those that start with a minus. A C++ function also
 * matches without its parameters. */
bool tl_patterns_admit(const char *patterns, const char *name);

/* Whether it matches one that starts with a minus. */
bool tl_patterns_reject(const char *patterns, const char *name);

#endif

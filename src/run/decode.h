/* Reads a text file as editors and shells save it. Part of the command. */
#ifndef TL_RUN_DECODE_H
#define TL_RUN_DECODE_H

#include "base/error.h"
#include "base/text.h"

/* Gives UTF-8 with no byte-order mark, from UTF-8 or UTF-16. "-" is the standard input. */
int tl_decode_file(const char *path, size_t limit, tl_text *text, tally_error *err);

#endif

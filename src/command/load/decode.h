/* Reads a text file as editors and shells save it. Part of the command. */
#ifndef TL_COMMAND_LOAD_DECODE_H
#define TL_COMMAND_LOAD_DECODE_H

#include "core/base/error.h"
#include "core/base/text.h"

/* Gives UTF-8 with no byte-order mark, from UTF-8, or from UTF-16 that has one. "-" is the
 * standard input. */
int tl_decode_file(const char *path, size_t limit, tl_text *text, tally_error *err);

#endif

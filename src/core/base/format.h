/* Numbers to text and back, whatever the host's locale. */
#ifndef TL_CORE_BASE_FORMAT_H
#define TL_CORE_BASE_FORMAT_H

#include "core/base/compiler.h"
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* snprintf in the C locale. Returns the length that the whole text needs. */
size_t tl_format(char *out, size_t size, const char *format, ...) TL_PRINTF(3, 4);
size_t tl_vformat(char *out, size_t size, const char *format, va_list args) TL_PRINTF(3, 0);

/* Each parses the whole of `text`. An integer is decimal, or hexadecimal after "0x". */
bool tl_parse_u64(const char *text, uint64_t *value);
bool tl_parse_real(const char *text, double *value);

/* Parses a finite number at the start of `text`. Returns what follows it, or NULL. */
const char *tl_scan_real(const char *text, double *value);

/* Parses a time above zero: seconds, or a number with "ms", "s" or "m". */
bool tl_parse_seconds(const char *text, double *seconds);

/* Parses a list such as "0-3,8" into a bit mask of `words` words. */
bool tl_parse_ranges(const char *text, uint64_t *mask, size_t words);

/* The length of the UTF-8 character at `text`, storing its code point; 0 if it is not valid. */
size_t tl_utf8_decode(const char *text, uint32_t *point);

/* Keeps in `*best` whichever of it and `candidate` is the likelier meaning of a mistyped `word`.
 * Start with NULL; it stays NULL while nothing is close. */
void tl_suggest(const char *word, const char *candidate, const char **best);

#endif

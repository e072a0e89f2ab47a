/* A growing buffer of text. Reports are built in one, then written whole. */
#ifndef TL_CORE_BASE_TEXT_H
#define TL_CORE_BASE_TEXT_H

#include "core/base/compiler.h"
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Start from {0}. */
typedef struct tl_text {
    char *bytes; /* NUL-terminated, or NULL while empty */
    size_t length, capacity;
    bool failed; /* memory ran out, and the text is incomplete */
} tl_text;

void tl_text_add(tl_text *text, const char *bytes, size_t length);
void tl_text_put(tl_text *text, const char *string);
void tl_text_repeat(tl_text *text, char byte, size_t count);
void tl_text_format(tl_text *text, const char *format, ...) TL_PRINTF(2, 3);

/* Appends a Unicode character, in UTF-8. */
void tl_text_code_point(tl_text *text, uint32_t point);

/* Appends text that came from a user, writing control characters and invalid UTF-8 as \xNN, so
 * that it can neither command a terminal nor break a line. */
void tl_text_visible(tl_text *text, const char *string);

void tl_text_truncate(tl_text *text, size_t length);
void tl_text_free(tl_text *text);

/* Among the first `length` bytes; NULL if there is none. */
static inline const char *tl_last_space(const char *bytes, size_t length)
{
    while (length && bytes[length - 1] != ' ')
        length--;
    return length ? bytes + length - 1 : NULL;
}

static inline const char *tl_text_string(const tl_text *text)
{
    return text->bytes ? text->bytes : "";
}

#endif

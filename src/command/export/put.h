/* Pieces that the formats share. */
#ifndef TL_COMMAND_EXPORT_PUT_H
#define TL_COMMAND_EXPORT_PUT_H

#include "core/json/write.h"

/* Each adds a member to the JSON object that is open at the end of `out`, or if `key` is NULL, an
 * item to the open array. It goes after a comma, unless it is the first. NULL and NaN are null. */
void tl_put_json_string(tl_text *out, const char *key, const char *string);
void tl_put_json_number(tl_text *out, const char *key, double number);
void tl_put_json_boolean(tl_text *out, const char *key, bool truth);

/* The same for text that is JSON already, or that starts a value which the caller ends, as "[". */
void tl_put_json(tl_text *out, const char *key, const char *json);

/* `prefix`, then the shortest text that reads back as the number. */
void tl_put_number(tl_text *out, const char *prefix, double number);

/* How a format writes a character that it would otherwise act on: \", "" or &#34;. */
typedef enum tl_escape { TL_AFTER_BACKSLASH, TL_DOUBLED, TL_AS_ENTITY } tl_escape;

/* Appends a user's text as tl_text_visible does, escaping the characters in `special`. */
void tl_put_escaped(tl_text *out, const char *text, const char *special, tl_escape escape);

/* Appends a user's text so that Markdown shows it as it is, even in a table's cell. */
void tl_markdown_text(tl_text *out, const char *text);

/* The same, between two pieces of Markdown. */
void tl_markdown_put(tl_text *out, const char *before, const char *text, const char *after);

#endif

/* Writes structs as JSON. It takes no malloc, since it runs in the user's process. */
#ifndef TL_CORE_JSON_WRITE_H
#define TL_CORE_JSON_WRITE_H

#include "core/base/text.h"
#include "core/json/shape.h"

void tl_json_write(tl_text *out, const tl_shape *shape, const void *object);

/* A quoted string. A byte that is not valid UTF-8 becomes the four characters \xNN. */
void tl_json_string(tl_text *out, const char *string);

/* The shortest text that reads back as the same number; null if it is not finite. */
void tl_json_number(tl_text *out, double number);

#endif

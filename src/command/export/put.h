/* Pieces that the formats share. */
#ifndef TL_COMMAND_EXPORT_PUT_H
#define TL_COMMAND_EXPORT_PUT_H

#include "core/base/text.h"
#include "core/run/run.h"

/* As tl_json_number does, but many times faster for wholes and halves, which most are. */
void tl_put_number(tl_text *out, double number);

/* `prefix`, such as `,"name":`, then a JSON value, which is null for NULL or NaN. */
void tl_put_json_string(tl_text *out, const char *prefix, const char *string);
void tl_put_json_number(tl_text *out, const char *prefix, double number);

/* As tl_text_visible does, with a fast path for plain names. */
void tl_put_visible(tl_text *out, const char *string);

/* The name of the program, or a stand-in. */
const char *tl_run_title(const tl_run *run);

#endif

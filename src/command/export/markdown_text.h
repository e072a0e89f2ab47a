#ifndef TL_COMMAND_EXPORT_MARKDOWN_TEXT_H
#define TL_COMMAND_EXPORT_MARKDOWN_TEXT_H

#include "core/base/text.h"

/* Appends a user's text so that Markdown shows it as it is, even in a table's cell. */
void tl_markdown_text(tl_text *out, const char *text);

#endif

#include "command/export/markdown_text.h"

#include <ctype.h>
#include <string.h>

void tl_markdown_text(tl_text *out, const char *text)
{
    tl_text visible = {0};
    tl_text_visible(&visible, text);
    const char *start = tl_text_string(&visible);
    for (const char *c = start; *c; c++) {
        /* Within a word an underscore means nothing, and C names are full of them. */
        bool in_word = c > start && isalnum((unsigned char)c[-1]) && isalnum((unsigned char)c[1]);
        if (strchr("\\`*[]|~$#", *c) || (*c == '_' && !in_word))
            tl_text_format(out, "\\%c", *c);
        else if (strchr("<>&", *c))
            tl_text_put(out, *c == '<' ? "&lt;" : *c == '>' ? "&gt;" : "&amp;");
        else if (*c == '@') /* a forge would notify whoever has that name */
            tl_text_put(out, "@&#8203;");
        else
            tl_text_add(out, c, 1);
    }
    out->failed |= visible.failed;
    tl_text_free(&visible);
}

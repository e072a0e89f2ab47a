#include "command/export/put.h"

#include <ctype.h>
#include <string.h>

void tl_put_json(tl_text *out, const char *key, const char *json)
{
    if (out->length && !strchr("[{", out->bytes[out->length - 1]))
        tl_text_put(out, ",");
    if (key) {
        tl_json_string(out, key);
        tl_text_put(out, ":");
    }
    tl_text_put(out, json);
}

void tl_put_json_string(tl_text *out, const char *key, const char *string)
{
    tl_put_json(out, key, string ? "" : "null");
    if (string)
        tl_json_string(out, string);
}

void tl_put_json_number(tl_text *out, const char *key, double number)
{
    tl_put_json(out, key, "");
    tl_json_number(out, number);
}

void tl_put_json_boolean(tl_text *out, const char *key, bool truth)
{
    tl_put_json(out, key, truth ? "true" : "false");
}

void tl_put_number(tl_text *out, const char *prefix, double number)
{
    tl_text_put(out, prefix);
    tl_json_number(out, number);
}

void tl_put_escaped(tl_text *out, const char *text, const char *special, tl_escape escape)
{
    tl_text visible = {0};
    tl_text_visible(&visible, text);
    for (const char *at = tl_text_string(&visible); *at;) {
        size_t plain = strcspn(at, special);
        if (plain)
            tl_text_add(out, at, plain);
        else if (escape == TL_AS_ENTITY)
            tl_text_format(out, "&#%d;", *at);
        else
            tl_text_format(out, "%c%c", escape == TL_DOUBLED ? *at : '\\', *at);
        at += plain ? plain : 1;
    }
    out->failed |= visible.failed;
    tl_text_free(&visible);
}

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

void tl_markdown_put(tl_text *out, const char *before, const char *text, const char *after)
{
    tl_text_put(out, before);
    tl_markdown_text(out, text);
    tl_text_put(out, after);
}

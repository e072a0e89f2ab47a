/* Rust's legacy mangling: a C++ nested name that ends in a hash, with punctuation escaped. */
#include "core/symbols/rust.h"

#include <stdlib.h>
#include <string.h>

enum { HASH_DIGITS = 16, LAST_CODE_POINT = 0x10ffff };

void tl_put_code_point(tl_text *text, unsigned long point)
{
    tl_text_code_point(text, point && point <= LAST_CODE_POINT ? (uint32_t)point : '?');
}

/* Returns how many bytes it took. */
static size_t put_character(tl_text *name, const char *at, const char *end)
{
    static const char *const escapes[] = {"@$SP$", "*$BP$", "&$RF$", "<$LT$",
                                          ">$GT$", "($LP$", ")$RP$", ",$C$"};
    for (size_t i = 0; *at == '$' && i < TL_COUNT(escapes); i++) {
        size_t length = strlen(escapes[i] + 1);
        if (length <= (size_t)(end - at) && memcmp(at, escapes[i] + 1, length) == 0) {
            tl_text_add(name, escapes[i], 1);
            return length;
        }
    }
    size_t digits = at[0] == '$' && at[1] == 'u' ? strspn(at + 2, "0123456789abcdef") : 0;
    if (digits && digits + 3 <= (size_t)(end - at) && at[2 + digits] == '$') {
        tl_put_code_point(name, strtoul(at + 2, NULL, 16));
        return digits + 3;
    }
    bool is_separator = at + 1 < end && at[0] == '.' && at[1] == '.';
    tl_text_add(name, is_separator ? "::" : at, 1 + is_separator);
    return 1 + is_separator;
}

bool tl_demangle_rust_legacy(const char *symbol, tl_text *name)
{
    if (strncmp(symbol, "_ZN", 3) != 0 || strlen(symbol) > TL_LONGEST_RUST_NAME)
        return false;
    const char *at = symbol + 3;
    bool is_hash = false;
    while (*at > '0' && *at <= '9') {
        char *part;
        size_t length = strtoul(at, &part, 10);
        if (strnlen(part, length) < length)
            return false;
        is_hash = name->length && length == HASH_DIGITS + 1 && *part == 'h' &&
                  strspn(part + 1, "0123456789abcdef") >= HASH_DIGITS;
        tl_text_put(name, name->length ? "::" : "");
        const char *end = part + length;
        for (at = part + (length > 1 && part[0] == '_' && part[1] == '$'); at < end;)
            at += put_character(name, at, end);
    }
    if (!is_hash || *at != 'E' || (at[1] && at[1] != '.'))
        return false;
    tl_text_put(name, at + 1);
    return !name->failed;
}

/* Small questions about strings. None allocates. */
#ifndef TL_CORE_BASE_STRINGS_H
#define TL_CORE_BASE_STRINGS_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* False for NULL. */
static inline bool tl_starts_with(const char *text, const char *prefix)
{
    return text && strncmp(text, prefix, strlen(prefix)) == 0;
}

/* What follows `prefix`, or NULL if the text does not start with it. */
static inline const char *tl_past_prefix(const char *text, const char *prefix)
{
    return tl_starts_with(text, prefix) ? text + strlen(prefix) : NULL;
}

/* What follows the first `marker` in the text, or NULL if there is none. */
static inline const char *tl_past(const char *text, const char *marker)
{
    const char *found = strstr(text, marker);
    return found ? found + strlen(marker) : NULL;
}

static inline bool tl_ends_with(const char *text, const char *end)
{
    return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

/* `choices` ends with NULL. False for NULL. */
static inline bool tl_is_one_of(const char *text, const char *const *choices)
{
    while (text && *choices && strcmp(text, *choices) != 0)
        choices++;
    return text && *choices;
}

/* The ending of a noun that follows this number. */
static inline const char *tl_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

/* What follows the last slash; "" for NULL. */
static inline const char *tl_base_name(const char *path)
{
    const char *slash = path ? strrchr(path, '/') : NULL;
    return slash ? slash + 1 : path ? path : "";
}

/* The greatest length up to `length` that splits no UTF-8 character. It reads text[length]. */
static inline size_t tl_utf8_cut(const char *text, size_t length)
{
    while (length && (text[length] & 0xc0) == 0x80)
        length--;
    return length;
}

/* Like strcmp, with NULL before any text. */
static inline int tl_compare_text(const char *a, const char *b)
{
    return a == b ? 0 : !a ? -1 : !b ? 1 : strcmp(a, b);
}

/* False if either is unknown. */
static inline bool tl_known_to_differ(const char *a, const char *b)
{
    return a && b && strcmp(a, b) != 0;
}

/* Mixes bytes into a hash, by FNV-1a. */
static inline uint64_t tl_hash_bytes(uint64_t hash, const char *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (unsigned char)bytes[i]) * UINT64_C(0x100000001b3);
    return hash;
}

#endif

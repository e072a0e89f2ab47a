#include "core/base/format.h"

#include "core/base/c_locale.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

size_t tl_vformat(char *out, size_t size, const char *format, va_list args)
{
    int length = tl_c_vsnprintf(out, size, format, args);
    return length < 0 ? 0 : (size_t)length;
}

size_t tl_format(char *out, size_t size, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    size_t length = tl_vformat(out, size, format, args);
    va_end(args);
    return length;
}

static const char *scan_u64(const char *text, uint64_t *value)
{
    TL_KEEP_ERRNO;
    if (*text < '0' || *text > '9')
        return NULL;
    char *end;
    errno = 0;
    *value = strtoull(text, &end, text[0] == '0' && (text[1] | 0x20) == 'x' ? 16 : 10);
    return errno ? NULL : end;
}

bool tl_parse_u64(const char *text, uint64_t *value)
{
    const char *end = scan_u64(text, value);
    return end && !*end;
}

const char *tl_scan_real(const char *text, double *value)
{
    TL_KEEP_ERRNO;
    char *end;
    *value = tl_c_strtod(text, &end);
    return end != text && isfinite(*value) ? end : NULL;
}

bool tl_parse_real(const char *text, double *value)
{
    const char *end = tl_scan_real(text, value);
    return end && !*end;
}

bool tl_parse_seconds(const char *text, double *seconds)
{
    const char *unit = tl_scan_real(text, seconds);
    if (!unit)
        return false;
    if (strcmp(unit, "ms") == 0)
        *seconds /= 1000;
    else if (strcmp(unit, "m") == 0)
        *seconds *= 60;
    else if (*unit && strcmp(unit, "s") != 0)
        return false;
    return *seconds > 0 && *seconds <= 1e9;
}

bool tl_parse_ranges(const char *text, uint64_t *mask, size_t words)
{
    memset(mask, 0, words * sizeof *mask);
    for (;; text++) {
        uint64_t first = 0;
        text = scan_u64(text, &first);
        uint64_t last = first;
        if (text && *text == '-')
            text = scan_u64(text + 1, &last);
        if (!text || last < first || last >= words * 64)
            return false;
        for (uint64_t bit = first; bit <= last; bit++)
            mask[bit / 64] |= UINT64_C(1) << bit % 64;
        if (*text != ',')
            return !*text;
    }
}

size_t tl_utf8_decode(const char *text, uint32_t *point)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    *point = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
        return 0;
    size_t length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    *point &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *point = *point << 6 | (bytes[i] & 0x3f);
    }
    bool surrogate = *point >= 0xd800 && *point <= 0xdfff;
    return *point < smallest[length] || *point > 0x10ffff || surrogate ? 0 : length;
}

enum { LONGEST_WORD = 64 };

/* Levenshtein distance, blind to letter case. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t row[LONGEST_WORD + 1], length = strlen(b);
    if (length > LONGEST_WORD)
        return SIZE_MAX;
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *a; a++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replace = diagonal + ((*a | 0x20) != (b[j - 1] | 0x20));
            size_t insert = TL_MIN(row[j], row[j - 1]) + 1;
            diagonal = row[j];
            row[j] = TL_MIN(replace, insert);
        }
    }
    return row[length];
}

void tl_suggest(const char *word, const char *candidate, const char **best)
{
    size_t distance = edit_distance(word, candidate);
    if (distance <= 1 + strlen(word) / 4 && (!*best || distance < edit_distance(word, *best)))
        *best = candidate;
}

/* Reads the amounts in rules. */
#include "command/compare/rules.h"
#include "core/base/format.h"
#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"

static const struct {
    const char *name;
    double factor;
    const char *unit;
} suffixes[] = {
    {"", 1, NULL},
    {"k", 1e3, NULL},
    {"m", 1e6, NULL},
    {"g", 1e9, NULL},
    {"%", 0.01, "ratio"},
    {"ns", 1, "ns"},
    {"us", 1e3, "ns"},
    {"µs", 1e3, "ns"},
    {"μs", 1e3, "ns"},
    {"ms", 1e6, "ns"},
    {"s", 1e9, "ns"},
    {"sec", 1e9, "ns"},
    {"seconds", 1e9, "ns"},
    {"min", 60e9, "ns"},
    {"b", 1, "bytes"},
    {"byte", 1, "bytes"},
    {"bytes", 1, "bytes"},
    {"kb", 1e3, "bytes"},
    {"mb", 1e6, "bytes"},
    {"gb", 1e9, "bytes"},
    {"kib", 0x1p10, "bytes"},
    {"mib", 0x1p20, "bytes"},
    {"gib", 0x1p30, "bytes"},
};

/* Copies the text without spaces, or the marks between thousands. A comma elsewhere might be a
 * decimal mark, and is not guessed at. */
static bool tidy(const char *text, char *out, size_t size)
{
    size_t length = 0;
    for (const char *c = text; *c && length + 1 < size; c++) {
        bool is_mark = *c == ',' || *c == '_' || *c == '\'';
        bool groups = length && strchr(DIGITS, out[length - 1]) && strspn(c + 1, DIGITS) == 3 &&
                      out[0] != '0' && !memchr(out, '.', length);
        if (is_mark && !groups)
            return false;
        if (*c == ' ' && length && strchr(DIGITS, out[length - 1]) && strspn(c + 1, DIGITS) &&
            !groups)
            return false;
        if (!is_mark && *c != ' ' && *c != '\t')
            out[length++] = *c;
    }
    out[length] = '\0';
    if (length > 2 && strcasecmp(out + length - 2, "/s") == 0)
        out[length - 2] = '\0';
    return length + 1 < size;
}

int tl_quantity_parse(const char *text, tl_quantity *quantity, tally_error *err)
{
    char plain[64];
    const char *suffix =
        tidy(text, plain, sizeof plain) ? tl_scan_real(plain, &quantity->value) : NULL;
    if (!suffix || quantity->value < 0)
        return tl_fail(err, EINVAL,
                       "cannot read '%s' as an amount; write one such as 0, 1.5 ms, "
                       "64 KiB or 10,000, with a point for decimals",
                       text);
    for (size_t i = 0; i < TL_COUNT(suffixes); i++) {
        if (strcasecmp(suffix, suffixes[i].name) == 0) {
            quantity->value *= suffixes[i].factor;
            quantity->unit = suffixes[i].unit;
            return 0;
        }
    }
    return tl_fail(err, EINVAL,
                   "unknown unit '%s'; use ns, us, ms, s, B, kB, KiB, MB, MiB, k, M or %%", suffix);
}

int tl_percentage_parse(const char *text, double *fraction, tally_error *err)
{
    const char *rest = tl_scan_real(text, fraction);
    rest = rest ? rest + strspn(rest, " \t") : NULL;
    if (!rest || (*rest && strcmp(rest, "%") != 0) || *fraction < 0)
        return tl_fail(err, EINVAL, "'%s' is not a margin; write a percentage, such as 5 or 0.5%%",
                       text);
    *fraction /= 100;
    return 0;
}

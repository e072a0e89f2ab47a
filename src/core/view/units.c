#include "core/view/units.h"

#include "core/base/format.h"
#include <math.h>
#include <string.h>

static const tl_shown not_available = {"n/a"};

static bool is_whole(double size)
{
    return size < 9e18 && size == (double)(int64_t)size;
}

/* For three significant figures, once they are rounded. */
static int decimals(double size)
{
    return (size < 99.95) + (size < 9.995) + (size < 0.09995) + (size < 0.009995);
}

static tl_shown three_figures(double value, bool may_be_whole, const char *suffix)
{
    tl_shown shown = {""};
    double size = fabs(value);
    if (size == 0 || (may_be_whole && is_whole(size) && size < 1e9))
        tl_format(shown.text, sizeof shown.text, "%.0f%s", size == 0 ? 0 : value, suffix);
    else if (size < 0.0001 || size >= 1e9)
        tl_format(shown.text, sizeof shown.text, "%.1e%s", value, suffix);
    else
        tl_format(shown.text, sizeof shown.text, "%.*f%s", decimals(size), value, suffix);
    return shown;
}

static tl_shown climb(double value, double base, const char *const *suffixes, bool may_be_whole)
{
    for (; fabs(value) >= 999.5 && suffixes[1]; suffixes++, may_be_whole = false)
        value /= base;
    return three_figures(value, may_be_whole, *suffixes);
}

static tl_shown surrounded(const char *before, tl_shown figure, const char *after)
{
    tl_shown shown = {""};
    tl_format(shown.text, sizeof shown.text, "%s%s%s", before, figure.text, after);
    return shown;
}

tl_shown tl_marked(tl_shown figure, bool estimated)
{
    return estimated ? surrounded("~", figure, "") : figure;
}

tl_shown tl_as_given(double value)
{
    tl_shown shown = {""};
    tl_format(shown.text, sizeof shown.text, "%.10g", value);
    return isnan(value) ? not_available : shown;
}

tl_shown tl_scaled(double value, const char *unit)
{
    static const char *const times[] = {" ns", " µs", " ms", " s", NULL};
    static const char *const sizes[] = {" B", " KiB", " MiB", " GiB", " TiB", NULL};
    static const char *const counts[] = {"", "k", "M", "G", "T", "P", NULL};
    if (!isfinite(value))
        return not_available;
    if (strcmp(unit, "share") == 0)
        return tl_percent(value);
    if (strcmp(unit, "bytes/s") == 0 || strcmp(unit, "count/s") == 0)
        return surrounded("", tl_scaled(value, unit[0] == 'b' ? "bytes" : "count"), "/s");
    if (strcmp(unit, "ns") == 0)
        return climb(value, 1000, times, false);
    if (strcmp(unit, "bytes") == 0)
        return climb(value, 1024, sizes, true);
    if (fabs(value) >= 999.5 && fabs(value) < 1e4 && is_whole(fabs(value)))
        return tl_in_full(value, "count");
    return climb(value, 1000, counts, strcmp(unit, "ratio") != 0);
}

tl_shown tl_in_full(double value, const char *unit)
{
    double size = fabs(value);
    if (!(size < 1e18) || size < 1 || !strcmp(unit, "ns") || !strcmp(unit, "bytes") ||
        !strcmp(unit, "ratio"))
        return tl_scaled(value, unit);
    char digits[32];
    tl_format(digits, sizeof digits, "%.*f", is_whole(size) || size >= 1e4 ? 0 : 2, size);
    tl_shown shown = {{value < 0 ? '-' : '\0'}};
    size_t whole = strcspn(digits, "."), length = value < 0;
    for (size_t i = 0; digits[i]; i++) {
        if (i && i < whole && (whole - i) % 3 == 0)
            shown.text[length++] = ',';
        shown.text[length++] = digits[i];
    }
    return shown;
}

static tl_shown percent(const char *plus, double share, int small_decimals)
{
    const char *sign = share < 0 ? "-" : plus;
    if (!isfinite(share))
        return not_available;
    tl_shown shown = {""};
    double size = fabs(share) * 100;
    int places = size < 0.995 ? small_decimals : 1;
    if (size >= 1e7)
        tl_format(shown.text, sizeof shown.text, "%s%.1e%%", sign, size);
    else
        tl_format(shown.text, sizeof shown.text, "%s%.*f%%", sign,
                  size >= 99.95 || size == 0 ? 0 : places, size);
    return shown;
}

tl_shown tl_percent(double share)
{
    return percent("", share, 1);
}

tl_shown tl_change(double share)
{
    return percent(share > 0 ? "+" : "", share, 2);
}

tl_shown tl_tidy_amount(double value, const char *unit)
{
    enum { CLOSENESS = 2000 };
    double whole = value > 0 && value < (double)INT64_MAX ? (double)(int64_t)(value + 0.5) : value;
    bool is_close = (value > whole ? value - whole : whole - value) * CLOSENESS < value;
    return tl_scaled(is_close ? whole : value, unit);
}

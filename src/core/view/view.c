#include "core/view/view.h"

#include "core/base/format.h"
#include <string.h>

#define FLAG(name, type, placeholder, help) TL_FLAG(tl_view, #name, type, name, placeholder, help)

const tl_flag tl_view_flags[] = {
    FLAG(limit, COUNT, "N", "show up to N rows of each list"),
    FLAG(flat, SWITCH, NULL, "list spans by name, not as a tree"),
    FLAG(sort, TEXT, "KEY", "total, self, calls, mean, max, name, or a percentile such as p99"),
    FLAG(focus, TEXT, "PATTERNS", "only these spans, functions or locks, as in 'parse*,-lex'"),
    FLAG(metric, TEXT, "NAME", "rank by this metric, such as growth-bytes"),
    FLAG(percentiles, TEXT, "LIST", "of single calls, such as 50,99,99.9"),
    FLAG(spread, SWITCH, NULL, "add the standard deviation and the minimum"),
    FLAG(threads, SWITCH, NULL, "show each thread's spans and figures"),
    FLAG(calls, SWITCH, NULL, "show each span's slowest and latest calls, and queues' notes"),
    {0},
};

/* Parses "99.9" or "p99.9". Returns what follows, or NULL. */
static const char *scan_percentile(const char *text, double *share)
{
    const char *rest = tl_scan_real(text + (*text == 'p'), share);
    if (!rest || *share < 0 || *share > 100)
        return NULL;
    *share /= 100;
    return rest;
}

static bool parse_order(const char *text, tl_order *order)
{
    static const char *const keys[] = {"total", "self", "calls", "mean", "max", "name"};
    for (order->key = 0; order->key < TL_BY_PERCENTILE; order->key++)
        if (strcmp(text, keys[order->key]) == 0)
            return true;
    const char *rest = *text == 'p' ? scan_percentile(text, &order->share) : NULL;
    return rest && !*rest;
}

tl_order tl_view_order(const tl_view *view)
{
    tl_order order = {0};
    if (view->sort && parse_order(view->sort, &order))
        return order;
    return (tl_order){view->flat ? TL_BY_SELF : TL_BY_TOTAL, 0};
}

static size_t parse_percentiles(const char *text, double shares[TL_MOST_PERCENTILES])
{
    for (size_t count = 0; count < TL_MOST_PERCENTILES; text++) {
        text = scan_percentile(text, &shares[count++]);
        if (!text || *text != ',')
            return text && !*text ? count : 0;
    }
    return 0;
}

size_t tl_view_percentiles(const tl_view *view, double shares[TL_MOST_PERCENTILES])
{
    size_t count = view->percentiles ? parse_percentiles(view->percentiles, shares) : 0;
    return count ? count : parse_percentiles("50,99", shares);
}

int tl_view_check(const tl_view *view, tally_error *err)
{
    double shares[TL_MOST_PERCENTILES];
    if (view->sort && !parse_order(view->sort, &(tl_order){0}))
        return tl_fail(err, EINVAL,
                       "--sort takes total, self, calls, mean, max, name or a percentile such as "
                       "p99, not '%s'; --metric chooses what they apply to",
                       view->sort);
    if (view->percentiles && !parse_percentiles(view->percentiles, shares))
        return tl_fail(
            err, EINVAL,
            "--percentiles takes up to %d numbers from 0 to 100, such as 50,99.9, not '%s'",
            TL_MOST_PERCENTILES, view->percentiles);
    return 0;
}

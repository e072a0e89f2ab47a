/* The lines under a report that say what its figures cover, and which are missing. */
#include "core/view/text.h"
#include <string.h>

const char *tl_metric_heading(const char *name)
{
    static const char *const headings[][2] = {
        {"alloc-bytes", "bytes"},
        {"exact-instructions", "instrs"},
        {"instructions", "hw instrs"},
        {"exact-branches", "exact br"},
        {"rep-iterations", "rep"},
        {"ipc", "IPC"},
        {"branch-misses", "br miss"},
        {"L1-dcache-load-misses", "L1D miss"},
        {"L1-icache-load-misses", "L1I miss"},
        {"stalled-cycles-frontend", "FE stall"},
        {"stalled-cycles-backend", "BE stall"},
    };
    for (size_t i = 0; i < TL_COUNT(headings); i++)
        if (strcmp(name, headings[i][0]) == 0)
            return headings[i][1];
    return name;
}

static const char *scope_of(const tl_run_metric *metric)
{
    return metric->missing ? NULL : metric->scope;
}

static const char *reason_of(const tl_run_metric *metric)
{
    return metric->missing;
}

/* Lists the metrics that have the same text as `first`, unless an earlier one has it too. */
static bool list_alike(const tl_run *run, const tl_run_metric *first,
                       const char *(*text_of)(const tl_run_metric *), tl_text *names)
{
    const char *text = text_of(first);
    if (!text)
        return false;
    TL_EACH(metric, &run->metrics) {
        const char *its_text = text_of(metric);
        if (!its_text || strcmp(its_text, text) != 0)
            continue;
        if (metric < first)
            return false;
        tl_text_format(names, "%s%s", metric == first ? "" : ", ", metric->name);
    }
    return true;
}

void tl_text_scopes(tl_page *page, const tl_run *run)
{
    tl_text names = {0}, scopes = {0};
    TL_EACH(metric, &run->metrics) {
        tl_text_truncate(&names, 0);
        if (list_alike(run, metric, scope_of, &names))
            tl_text_format(&scopes, "%s%s (%s)", scopes.length ? "; " : "", tl_text_string(&names),
                           metric->scope);
    }
    if (scopes.length)
        tl_page_line(page, TL_DIM, 0, "Scope: %s.", scopes.bytes);
    TL_EACH(metric, &run->metrics) {
        tl_text_truncate(&names, 0);
        if (list_alike(run, metric, reason_of, &names))
            tl_page_line(page, TL_DIM, 0, "Missing: %s (%s).", tl_text_string(&names),
                         metric->missing);
    }
    tl_text_free(&names);
    tl_text_free(&scopes);
}

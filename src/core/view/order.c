/* --sort and --metric: the order of a section's rows. */
#include "core/view/sampled_threads.h"
#include <string.h>

/* What "total" and "calls" mean in each kind of list. */
static const struct list_figures {
    const char *kind, *cost, *calls;
} lists[] = {
    {"benchmark", TL_METRIC_TIME, NULL},
    {"lock", "wait", "acquired"},
    {"queue", "wait", "sent"},
    {"task", "latency", "done"},
    {"gauge", "value", "updates"},
    {"site", "alloc-bytes", "allocs"},
    {"growing-site", "growth-bytes", NULL},
    {"sampled-function", TL_METRIC_CPU_TIME, NULL},
    {"sampled-span", TL_METRIC_CPU_TIME, NULL},
    {"sampled-thread", TL_METRIC_CPU_TIME, NULL},
    {"sampled-process", TL_METRIC_CPU_TIME, NULL},
    {"wait", TL_BLOCKED_TIME, NULL},
    {"idle-wait", TL_BLOCKED_TIME, NULL},
    {"wall-thread", TL_METRIC_TIME, NULL},
    {"wall-process", TL_METRIC_TIME, NULL},
    {"function", TL_METRIC_INSTRUCTIONS, NULL},
    {"line", TL_METRIC_INSTRUCTIONS, NULL},
};

static const struct list_figures *figures_of(const tl_section *section)
{
    for (size_t i = 0; section->kind->name && i < TL_COUNT(lists); i++)
        if (strcmp(lists[i].kind, section->kind->name) == 0)
            return &lists[i];
    return NULL;
}

static const tl_statistic statistics[] = {[TL_BY_SELF] = TL_STAT_SELF,
                                          [TL_BY_MEAN] = TL_STAT_MEAN,
                                          [TL_BY_MAX] = TL_STAT_MAX,
                                          [TL_BY_PERCENTILE] = TL_STAT_P50};

void tl_section_rank(tl_section *section, const char *metric, tl_order order)
{
    section->listed_by_rank = true;
    section->by_name = order.key == TL_BY_NAME;
    section->ranks =
        section->by_name ? NULL : tl_arena_alloc(section->arena, section->count, sizeof(double));
    for (size_t row = 0; section->ranks && row < section->count; row++) {
        const tl_section_entry *entry = tl_entry_of(section, metric, row);
        section->ranks[row] = order.key == TL_BY_PERCENTILE
                                  ? tl_entry_percentile(entry, order.share)
                                  : tl_entry_get(entry, statistics[order.key]);
    }
}

static bool has_figures(const tl_section *section, const char *metric, tl_statistic statistic)
{
    const tl_metric_column *column = metric ? tl_column_of(section, metric) : NULL;
    return column && column->known & TL_BIT(statistic);
}

bool tl_section_order(tl_section *section)
{
    const tl_view *view = section->view;
    const struct list_figures *figures = figures_of(section);
    if ((!view->sort && !view->metric) || !figures || !section->count)
        return false;
    tl_order order = view->sort ? tl_view_order(view) : (tl_order){TL_BY_SELF, 0};
    const char *metric = figures->cost;
    bool is_code = strcmp(metric, TL_METRIC_INSTRUCTIONS) == 0;
    if (order.key == TL_BY_CALLS)
        metric = figures->calls;
    else if (view->metric)
        metric = view->metric;
    else if (is_code && tl_column_of(section, TL_METRIC_SIM_CYCLES))
        metric = TL_METRIC_SIM_CYCLES;
    else if (tl_column_of(section, "hold") && !has_figures(section, metric, TL_STAT_MAX))
        metric = "hold"; /* nobody waited for these locks */
    /* A function's instructions are all its own, and --metric alone takes what there is. */
    if (order.key == TL_BY_SELF && (is_code || !view->sort) &&
        !has_figures(section, metric, TL_STAT_SELF))
        order.key = TL_BY_TOTAL;
    if (order.key != TL_BY_NAME && !has_figures(section, metric, statistics[order.key]))
        return false;
    tl_section_rank(section, metric, order);
    return true;
}

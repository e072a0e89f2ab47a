#include "core/view/order.h"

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

static const tl_metric_column *column_for(const tl_section *section, tl_sort_key key)
{
    const struct list_figures *figures = figures_of(section);
    const tl_view *view = section->view;
    const tl_metric_column *chosen = view->metric ? tl_column_of(section, view->metric) : NULL;
    if (key == TL_BY_CALLS)
        return figures->calls ? tl_column_of(section, figures->calls) : NULL;
    if (view->metric)
        return chosen;
    /* A lock that nobody waited for has only its holds, and a simulation is led by its cycles. */
    chosen = tl_column_of(section, TL_METRIC_SIM_CYCLES);
    chosen = chosen && strcmp(figures->cost, TL_METRIC_INSTRUCTIONS) == 0
                 ? chosen
                 : tl_column_of(section, figures->cost);
    const tl_metric_column *holds = tl_column_of(section, "hold");
    return holds && (!chosen || !(chosen->known & TL_BIT(TL_STAT_MAX))) ? holds : chosen;
}

/* A function's instructions are all its own. */
static tl_statistic statistic_for(const tl_section *section, const tl_metric_column *column,
                                  tl_sort_key key)
{
    static const tl_statistic statistics[] = {[TL_BY_SELF] = TL_STAT_SELF,
                                              [TL_BY_MEAN] = TL_STAT_MEAN,
                                              [TL_BY_MAX] = TL_STAT_MAX,
                                              [TL_BY_PERCENTILE] = TL_STAT_P50};
    if (!section->view->sort)
        return column->known & TL_BIT(TL_STAT_SELF) ? TL_STAT_SELF : TL_STAT_VALUE;
    bool is_code = strcmp(figures_of(section)->cost, TL_METRIC_INSTRUCTIONS) == 0;
    return key == TL_BY_SELF && is_code ? TL_STAT_VALUE : statistics[key];
}

bool tl_section_order(tl_section *section)
{
    const tl_view *view = section->view;
    if ((!view->sort && !view->metric) || !figures_of(section) || !section->count)
        return false;
    tl_order order = view->sort ? tl_view_order(view) : (tl_order){TL_BY_TOTAL, 0};
    double *ranks = NULL;
    if (order.key != TL_BY_NAME) {
        const tl_metric_column *column = column_for(section, order.key);
        tl_statistic statistic = column ? statistic_for(section, column, order.key) : TL_STAT_VALUE;
        if (!column || !(column->known & TL_BIT(statistic)) ||
            !(ranks = tl_arena_alloc(section->arena, section->count, sizeof *ranks)))
            return false;
        for (size_t row = 0; row < section->count; row++)
            ranks[row] = statistic == TL_STAT_P50
                             ? tl_entry_percentile(&column->entries[row], order.share)
                             : tl_entry_get(&column->entries[row], statistic);
    }
    section->ranks = ranks;
    section->listed_by_rank = true;
    section->by_name = order.key == TL_BY_NAME;
    return true;
}

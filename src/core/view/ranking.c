/* The section that ranks whole commands. */
#include "core/view/text.h"
#include <math.h>
#include <string.h>

/* The sign test has no 95% interval for fewer rounds. */
enum { FEWEST_ROUNDS = 6 };

static const tl_rank *rank_at(const tl_section *section, size_t row)
{
    return ((const tl_run_benchmark *)section->rows[row].source)->rank;
}

static const char *ratio_text(tl_arena *arena, double ratio)
{
    return tl_arena_format(arena, "%.*f", (ratio < 10) + (ratio < 100), ratio);
}

static void put_conclusion(tl_printer *printer, const tl_section *section)
{
    size_t firsts = 0;
    for (size_t row = 0; row < section->count; row++)
        firsts += rank_at(section, row)->place == 1;
    const char *first = section->rows[0].name, *second = section->rows[1].name;
    const tl_rank *behind = rank_at(section, 1);
    bool is_timed = strcmp(behind->metric, TL_METRIC_TIME) == 0;
    if (isnan(behind->low))
        tl_printer_line(printer, TL_YELLOW, 0, "It takes %d runs of each to tell them apart.",
                        FEWEST_ROUNDS);
    else if (firsts > 1)
        tl_printer_line(printer, TL_BOLD, 0, "The first %zu cannot be told apart%s.", firsts,
                        is_timed ? "; a longer --time may do it" : "");
    else
        tl_printer_line(printer, TL_BOLD, 0, "'%s' %s: '%s' takes %s times as %s.", first,
                        is_timed ? "is fastest" : "costs least", second,
                        ratio_text(section->arena, behind->ratio), is_timed ? "long" : "many");
}

static void put_ranking(tl_printer *printer, const tl_section *section)
{
    if (section->count < 2)
        return;
    const char *metric = rank_at(section, 0)->metric;
    bool is_timed = strcmp(metric, TL_METRIC_TIME) == 0;
    const tl_layout_column columns[] = {{"place", "place", 0},
                                        {is_timed ? "median" : metric, metric, 0},
                                        {"mean", metric, TL_STAT_MEAN},
                                        {"σ", metric, TL_STAT_STDDEV | TL_FAINT},
                                        {"min", metric, TL_STAT_MIN | TL_FAINT},
                                        {"max", metric, TL_STAT_MAX | TL_FAINT},
                                        {"relative", "relative", 0},
                                        {is_timed ? "95%" : "range", "relative.interval", 0},
                                        {0}};
    tl_printer_gap(printer);
    tl_text_section(printer, section,
                    &(tl_layout){"ranked", .columns = columns, .squeezes_names = true});
    put_conclusion(printer, section);
}

static void add_spread(tl_section_entry *entry, const tl_reals *samples)
{
    double sum = 0, squares = 0, min = INFINITY, max = -INFINITY;
    TL_EACH(sample, samples) {
        sum += *sample;
        squares += *sample * *sample;
        min = TL_MIN(min, *sample);
        max = TL_MAX(max, *sample);
    }
    if (samples->count < 2)
        return;
    tl_spread spread = tl_spread_of(samples->count, sum, squares, min, max);
    tl_entry_set_spread(entry, &spread, (double[]){NAN, NAN, NAN}, &(tl_histogram){0});
}

static void add_ranked(tl_section *section, const tl_run_benchmark *benchmark)
{
    const tl_rank *rank = benchmark->rank;
    const tl_figure *figure = TL_FIND(&benchmark->per_step, rank->metric);
    tl_row_add(section, benchmark->name, benchmark);
    tl_row_set(section, "place", "count", TL_LEVEL, (double)rank->place);
    tl_section_entry *entry =
        tl_row_set(section, rank->metric, tl_run_unit(section->run, rank->metric), TL_LEVEL,
                   figure ? figure->value : NAN);
    if (figure && tl_figure_is(figure, TL_MEASURED))
        add_spread(entry, &figure->samples);
    entry = tl_row_set(section, "relative", "ratio", TL_LEVEL, rank->ratio);
    tl_entry_set(entry, TL_STAT_LOW, rank->low);
    tl_entry_set(entry, TL_STAT_HIGH, rank->high);
    if (rank->low < rank->high)
        tl_row_set_text(section, "relative.interval", TL_DIM,
                        tl_arena_format(section->arena, "%s to %s",
                                        ratio_text(section->arena, rank->low),
                                        ratio_text(section->arena, rank->high)));
}

static int by_place(const void *a, const void *b, TL_UNUSED const void *context)
{
    const tl_rank *first = (*(const tl_run_benchmark *const *)a)->rank;
    const tl_rank *second = (*(const tl_run_benchmark *const *)b)->rank;
    return first->place != second->place ? TL_ORDER(first->place, second->place)
                                         : TL_ORDER(first->ratio, second->ratio);
}

void tl_report_add_ranking(tl_report *report)
{
    static const tl_section_kind kind = {"ranking", "Ranking", "command", TL_NEVER_CUT,
                                         put_ranking};
    TL_LIST(const tl_run_benchmark *) ranked = {0};
    TL_EACH(benchmark, &report->run->benchmarks)
        if (benchmark->rank)
            TL_APPEND(report->arena, &ranked, benchmark);
    if (ranked.count < 2)
        return;
    TL_SORT(report->arena, &ranked, by_place);
    tl_section *section = tl_section_add(report, &kind, ranked.count);
    section->note = "Each is relative to the first, in the same rounds. Commands that cannot be "
                    "told apart share a place.";
    TL_EACH(benchmark, &ranked)
        add_ranked(section, *benchmark);
}

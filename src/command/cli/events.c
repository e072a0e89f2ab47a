/* tally events */
#include "command/cli/commands.h"
#include "command/cli/probe.h"
#include "core/view/table.h"
#include "measure/exact/launch.h"
#include "runtime/meter/catalog.h"
#include "runtime/meter/pfm.h"
#include "runtime/meter/pmu.h"
#include <string.h>
#include <unistd.h>

typedef struct events_options {
    bool all;
} events_options;

static const tl_flag flags[] = {
    TL_FLAG(events_options, "all", SWITCH, all, NULL,
            "add this processor's own events, from libpfm4"),
    {0},
};

typedef struct listing {
    tl_table table;
    const char *part;   /* of the names to show, or NULL */
    tl_strings reasons; /* each is printed once, under its number */
} listing;

static bool is_wanted(const listing *list, const char *name)
{
    return !list->part || strcasestr(name, list->part);
}

static void add_row(listing *list, const char *name, const char *state, const char *why,
                    const char *meaning)
{
    tl_table_row(&list->table);
    tl_table_cell(&list->table, TL_PLAIN, name);
    if (why)
        tl_strings_add_once(&list->table.printer->scratch, &list->reasons, why);
    const char **reason = why ? TL_FIND(&list->reasons, why) : NULL;
    if (reason)
        tl_table_format(&list->table, TL_DIM, "missing [%td]", reason - list->reasons.items + 1);
    else
        tl_table_cell(&list->table, TL_GREEN, state);
    tl_table_format(&list->table, TL_PLAIN, "%.50s", meaning);
}

static void add_probed(listing *list, const char *name, const char *meaning)
{
    tl_probe probe = tl_probe_metric(name, 0, &list->table.printer->scratch);
    /* A ratio whose divisor happened to be 0 can still be had. */
    add_row(list, name, "counts", probe.how && strstr(probe.how, "derived") ? NULL : probe.why,
            meaning);
}

static void add_entry(listing *list, const tl_traits *entry)
{
    char why[TL_EXACT_WHY_SIZE];
    const char *meaning = entry->meaning ? entry->meaning : "";
    bool is_simulated = entry->simulated || entry->source == TL_FROM_SIMULATOR;
    if (entry->source == TL_FROM_HEAP)
        add_row(list, entry->name, "with tally-heap", NULL, meaning);
    else if (entry->source != TL_FROM_EXACT && !is_simulated)
        add_probed(list, entry->name, meaning);
    else
        add_row(list, entry->name, is_simulated ? "when simulated" : "when translated",
                tl_exact_available(TL_CPU_DEFAULT, why)
                    ? tl_arena_copy(&list->table.printer->scratch, why)
                    : NULL,
                meaning);
}

static void add_processor_event(const char *name, const char *meaning, void *ctx)
{
    if (is_wanted(ctx, name))
        add_probed(ctx, name, meaning ? meaning : "");
}

static void add_kernel_event(const char *name, void *ctx)
{
    add_processor_event(name, NULL, ctx);
}

static int events(void *ctx, const tl_arguments *arguments, TL_UNUSED tally_error *err)
{
    const events_options *options = ctx;
    tl_printer printer = tl_printer_for(STDOUT_FILENO);
    listing list = {.table = {.printer = &printer}};
    list.part = arguments->words.count ? arguments->words.items[0] : NULL;
    tl_table_column(&list.table, TL_LEFT, "metric");
    tl_table_column(&list.table, TL_LEFT, "here");
    tl_table_column(&list.table, TL_LEFT, "meaning");
    const tl_traits *entry;
    for (size_t i = 0; (entry = tl_catalog_at(i)); i++)
        if (is_wanted(&list, entry->name))
            add_entry(&list, entry);
    tl_pmu_each_event(add_kernel_event, &list);
    size_t known = list.table.rows.count;
    tally_error pfm = {0};
    if (options->all)
        tl_pfm_each_event(add_processor_event, &list, &pfm);
    tl_table_draw(&list.table);
    if (!list.table.rows.count)
        tl_printer_line(&printer, TL_PLAIN, 0, "No metric has '%s' in its name.", list.part);
    tl_printer_gap(&printer);
    TL_EACH(reason, &list.reasons)
        tl_printer_line(&printer, TL_PLAIN, 0, "[%td] %s", reason - list.reasons.items + 1,
                        *reason);
    if (options->all && list.table.rows.count == known)
        tl_printer_line(&printer, TL_PLAIN, 0, "No events from libpfm4: %s.",
                        pfm.code ? pfm.message : "it has none that match on this processor");
    tl_printer_line(
        &printer, TL_DIM, 0,
        "A list may also hold raw codes (r00c0), PMU/event=0xc0/, libpfm4's names (--all), "
        "{groups} and NAME=METRIC/METRIC. Events take :u, :k or :uk.");
    return tl_cli_print(&printer, STDOUT_FILENO);
}

const tl_command tl_events_command = {.name = "events",
                                      .summary = "List the metrics, and whether each counts here",
                                      .usage = "[--all] [PART_OF_NAME]",
                                      .flags = flags,
                                      .options_size = sizeof(events_options),
                                      .most_words = 1,
                                      .run = events};

/* tally report */
#include "command/cli/commands.h"
#include "command/export/formats.h"
#include "command/html/html.h"
#include "command/load/read.h"
#include "core/base/file.h"
#include "core/base/format.h"
#include "core/view/slice.h"
#include "core/view/text.h"
#include <string.h>
#include <unistd.h>

#define ADDRESS(name) &tl_export_as_##name,
#define NAME(name) " " #name

static const tl_export_format *const formats[] = {TL_FORMATS(ADDRESS) NULL};

typedef struct report_options {
    const char *format, *out;
    bool schema;
    tl_browsing browsing;
    tl_view view;
    tl_slice slice;
} report_options;

static const tl_flag flags[] = {
    TL_FLAG(report_options, "format", TEXT, format, "FORMAT", "one of those below"),
    TL_FLAG(report_options, "out", TEXT, out, "FILE", "write it there"),
    TL_FLAG(report_options, "tree", SWITCH, browsing.tree, NULL, "show the call tree"),
    TL_FLAG(report_options, "bottom-up", SWITCH, browsing.bottom_up, NULL,
            "show the costliest functions, each with its callers"),
    TL_FLAG(report_options, "callers", TEXT, browsing.callers, "FUNCTION",
            "show what calls it, and what it calls"),
    TL_FLAG(report_options, "source", TEXT, browsing.source, "FUNCTION",
            "show its lines with their costs; '*' is all of your own"),
    TL_FLAG(report_options, "of", TEXT, browsing.of, "PROFILE",
            "for those and for stacks: cpu, wall, heap, spans, exact or benchmarks"),
    TL_FLAG(report_options, "schema", SWITCH, schema, NULL, "print the run file's JSON Schema"),
    TL_FLAGS(report_options, slice, tl_slice_flags),
    TL_FLAGS(report_options, view, tl_view_flags),
    {0},
};

static bool ends_with(const char *text, const char *end)
{
    return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

/* The formats that have these traits, as "a, b and c". */
static const char *names_with(tl_arena *arena, unsigned traits, const char *conjunction)
{
    const char *names = NULL, *last = NULL;
    for (const tl_export_format *const *format = formats; *format; format++) {
        if (((*format)->traits & traits) != traits)
            continue;
        names = last ? tl_joined(arena, names, ", ", last) : NULL;
        last = (*format)->name;
    }
    return tl_joined(arena, names, conjunction, last);
}

static const tl_export_format *choose_format(tl_arena *arena, const report_options *options,
                                             tally_error *err)
{
    const char *closest = NULL;
    for (const tl_export_format *const *format = formats; *format; format++) {
        if (options->format ? strcmp(options->format, (*format)->name) == 0
                            : options->out && ends_with(options->out, (*format)->ending))
            return *format;
        if (options->format)
            tl_suggest(options->format, (*format)->name, &closest);
    }
    if (closest)
        tl_error_set(err, EINVAL, "unknown format '%s'; did you mean '%s'?", options->format,
                     closest);
    else if (options->format)
        tl_error_set(err, EINVAL, "unknown format '%.100s'; use %s", options->format,
                     names_with(arena, 0, " or "));
    return options->format ? NULL : &tl_export_as_text;
}

static bool is_sampled(const char *profile)
{
    return profile && (strcmp(profile, "cpu") == 0 || strcmp(profile, "wall") == 0);
}

/* Whether the usual report is to have only the CPU profile, or only the wall profile. */
static bool shows_one_profile(const report_options *options, const tl_export_format *format)
{
    return is_sampled(options->browsing.of) && !(format->traits & TL_SHOWS_TREE);
}

/* A flag that would do nothing is refused, rather than ignored in silence. */
static int check_flags(tl_arena *arena, const report_options *options,
                       const tl_export_format *format, tally_error *err)
{
    const tl_view *view = &options->view;
    const struct {
        bool given;
        unsigned needs;
        const char *words;
    } uses[] = {{options->browsing.of && !shows_one_profile(options, format), TL_SHOWS_TREE,
                 "without --tree, --bottom-up, --callers or --source, --of applies"},
                {view->metric, TL_TAKES_METRIC, "--metric applies"},
                {view->limit, TL_TAKES_LIMIT, "--limit applies"},
                {view->sort || view->focus || view->percentiles || view->flat || view->threads ||
                     view->calls || view->spread,
                 TL_TAKES_VIEW,
                 "--sort, --focus, --percentiles, --flat, --threads, --calls and --spread apply"}};
    for (size_t i = 0; i < TL_COUNT(uses); i++)
        if (uses[i].given && !(format->traits & uses[i].needs))
            return tl_fail(err, EINVAL, "%s only to %s; leave it out for %s", uses[i].words,
                           names_with(arena, uses[i].needs, " and "), format->name);
    if (format->traits & TL_IS_BINARY && !options->out && isatty(STDOUT_FILENO))
        return tl_fail(err, EINVAL, "a %s profile is binary; add --out FILE", format->name);
    return 0;
}

static int put_run(tl_printer *printer, const tl_run *run, const tl_export_format *format,
                   const report_options *options, tally_error *err)
{
    tl_tree tree = {0};
    if (format->traits & TL_SHOWS_TREE) {
        int status =
            tl_tree_choose(&printer->scratch, run, options->browsing.of, options->view.metric,
                           format->traits & TL_SHOWS_LINES, &tree, err);
        if (status)
            return status;
        if (tree.columns.items[0].gaps)
            tl_complain("%s is missing in places, which this format can only leave out",
                        tree.columns.items[0].metric);
    }
    return format->write_run(printer, &(tl_export){run, &options->view, &tree, err});
}

static bool shows_calls(const tl_browsing *browsing)
{
    return browsing->tree || browsing->bottom_up || browsing->callers;
}

static int check_browsing(const report_options *options, const tl_export_format *format,
                          tally_error *err)
{
    const tl_view *view = &options->view;
    if (format != &tl_export_as_text && shows_calls(&options->browsing))
        return tl_fail(err, EINVAL,
                       "--tree, --bottom-up and --callers apply only to text; a page always has "
                       "those views");
    if (format != &tl_export_as_text && format != &tl_export_as_html)
        return tl_fail(err, EINVAL, "--source applies only to text and html; leave it out for %s",
                       format->name);
    if (view->sort || view->percentiles || view->flat || view->threads || view->calls ||
        view->spread)
        return tl_fail(err, EINVAL,
                       "--tree, --bottom-up, --callers and --source take only --of, --metric, "
                       "--limit and --focus; leave out the other flags");
    return 0;
}

static int put_browsed(tl_printer *printer, const tl_document *document,
                       const tl_export_format *format, const report_options *options,
                       tally_error *err)
{
    const tl_browsing *browsing = &options->browsing;
    const tl_comparison *comparison = document->comparison;
    const tl_run *run = comparison ? comparison->new_run : &document->run;
    const tl_run *old = comparison ? comparison->old_run : NULL;
    if (comparison && (!old || !run))
        return tl_fail(err, EINVAL, "this comparison lacks its runs; save it with --out");
    tl_source_listings listings = {0};
    if (comparison && shows_calls(browsing))
        tl_printer_line(printer, TL_DIM, 0, "These calls are the new run's.");
    int status = tl_browse_text(printer, run, browsing, &options->view, err);
    if (!status && browsing->source)
        status =
            tl_source_list(&printer->scratch, old, run, browsing, &options->view, &listings, err);
    if (status)
        return status;
    if (format == &tl_export_as_html)
        tl_html_with_source(printer, run, comparison, &listings);
    else
        tl_source_text(printer, &listings);
    return 0;
}

static int keep_one_profile(tl_run *run, const char *profile, tally_error *err)
{
    bool is_wall = strcmp(profile, "wall") == 0;
    if (!(is_wall ? run->stacks.wall : run->stacks.cpu))
        return tl_fail(err, EINVAL, "this run has no %s profile; add --%s to `tally record`",
                       profile, profile);
    run->stacks = (tl_run_stacks){.cpu = is_wall ? NULL : run->stacks.cpu,
                                  .wall = is_wall ? run->stacks.wall : NULL};
    return 0;
}

static int cut_down(tl_document *document, const report_options *options, bool splits,
                    tally_error *err)
{
    const char *of = options->browsing.of;
    if (tl_slice_is_whole(&options->slice) && !splits)
        return 0;
    if (document->comparison || (of && !is_sampled(of)))
        return tl_fail(
            err, EINVAL,
            "only one run's cpu and wall profiles can be cut by thread, process or time; "
            "leave out %s",
            splits ? "--threads" : "--from, --to, --thread and --process");
    return tl_run_slice(&document->run, &options->slice, splits, err);
}

static int put_file(tl_printer *printer, const char *path, report_options *options,
                    tally_error *err)
{
    const tl_export_format *format = choose_format(&printer->scratch, options, err);
    bool browses = shows_calls(&options->browsing) || options->browsing.source;
    /* In a tree, --threads gives each thread a root of its own. */
    bool splits = options->view.threads &&
                  (shows_calls(&options->browsing) || (format && format->traits & TL_SHOWS_TREE));
    options->view.threads &= !splits;
    if (!format || (browses ? check_browsing(options, format, err)
                            : check_flags(&printer->scratch, options, format, err)))
        return -EINVAL;
    tl_document document;
    int status = tl_document_load(path, &document, err);
    status = status ? status : cut_down(&document, options, splits, err);
    if (!status && !browses && shows_one_profile(options, format))
        status = keep_one_profile(&document.run, options->browsing.of, err);
    if (!status && browses)
        status = put_browsed(printer, &document, format, options, err);
    else if (!status && !document.comparison)
        status = put_run(printer, &document.run, format, options, err);
    else if (!status && format->write_comparison)
        format->write_comparison(printer, document.comparison);
    else if (!status)
        status =
            tl_fail(err, EINVAL,
                    "a comparison has no %s form; use text, markdown, csv or html, or give one "
                    "of its runs",
                    format->name);
    tl_run_free(&document.run);
    return status;
}

static int report(void *ctx, const tl_arguments *arguments)
{
    report_options *options = ctx;
    tally_error err;
    tl_printer printer = tl_printer_for(STDOUT_FILENO);
    printer.colour &= !options->out;
    int failure = 0;
    if (options->schema == (arguments->words.count > 0))
        failure = tl_fail(&err, EINVAL, "too %s arguments; usage: tally report RUN [FLAGS]",
                          options->schema ? "many" : "few");
    else if (options->schema)
        tl_export_schema(&printer);
    else
        failure = put_file(&printer, arguments->words.items[0], options, &err);
    if (!failure && (printer.scratch.failed || printer.text.failed))
        failure = tl_no_memory(&err);
    if (!failure && !options->out)
        return tl_cli_print(&printer, STDOUT_FILENO);
    failure = failure ? failure : tl_file_save(options->out, &printer.text, 0666, &err);
    tl_printer_free(&printer);
    return failure ? tl_cli_refuse(&err) : TL_EXIT_FINE;
}

const tl_command tl_report_command = {
    .name = "report",
    .summary = "Show a saved run or comparison, or export it",
    .usage = "RUN [FLAGS]\n--schema",
    .details = "FORMAT is one of" TL_FORMATS(
        NAME) ".\n"
              "Without --format, an --out that ends in .html, .md, .csv or the like chooses it.\n"
              "RUN may also be Google Benchmark's JSON, or '-' for the standard input.",
    .flags = flags,
    .options_size = sizeof(report_options),
    .most_words = 1,
    .run = report};

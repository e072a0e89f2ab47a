/* tally report */
#include "command/cli/commands.h"
#include "command/export/comparison.h"
#include "command/export/formats.h"
#include "command/html/html.h"
#include "command/load/read.h"
#include "core/base/file.h"
#include "core/base/format.h"
#include "core/view/text.h"
#include <math.h>
#include <string.h>
#include <unistd.h>

#define FORMATS "text, markdown, csv, html, pprof, folded, callgrind, trace, prometheus or gbench"

typedef enum format {
    TEXT,
    MARKDOWN,
    CSV,
    HTML,
    PPROF,
    FOLDED,
    CALLGRIND,
    TRACE,
    PROMETHEUS,
    GBENCH,
    FORMAT_COUNT,
} format;

/* Each one's name, and the ending of a file that implies it. */
static const char *const formats[FORMAT_COUNT][2] = {{"text", ".txt"},
                                                     {"markdown", ".md"},
                                                     {"csv", ".csv"},
                                                     {"html", ".html"},
                                                     {"pprof", ".pb.gz"},
                                                     {"folded", ".folded"},
                                                     {"callgrind", ".callgrind"},
                                                     {"trace", ".trace.json"},
                                                     {"prometheus", ".prom"},
                                                     {"gbench", ".gbench.json"}};

typedef struct report_options {
    const char *format, *out, *of;
    bool schema;
    tl_view view;
} report_options;

static const tl_flag flags[] = {
    TL_FLAG(report_options, "format", TEXT, format, "FORMAT", "one of those below"),
    TL_FLAG(report_options, "out", TEXT, out, "FILE", "write it there"),
    TL_FLAG(report_options, "of", TEXT, of, "PROFILE",
            "for pprof, folded and callgrind: cpu, heap, spans, exact or benchmarks"),
    TL_FLAG(report_options, "schema", SWITCH, schema, NULL, "print the run file's JSON Schema"),
    TL_FLAGS(report_options, view, tl_view_flags),
    {0},
};

static bool ends_with(const char *text, const char *end)
{
    return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

static int choose_format(const report_options *options, format *chosen, tally_error *err)
{
    const char *closest = NULL;
    for (*chosen = 0; *chosen < FORMAT_COUNT; ++*chosen) {
        if (options->format ? strcmp(options->format, formats[*chosen][0]) == 0
                            : options->out && ends_with(options->out, formats[*chosen][1]))
            return 0;
        if (options->format)
            tl_suggest(options->format, formats[*chosen][0], &closest);
    }
    *chosen = TEXT;
    if (closest)
        return tl_fail(err, EINVAL, "unknown format '%s'; did you mean '%s'?", options->format,
                       closest);
    return options->format
               ? tl_fail(err, EINVAL, "unknown format '%.100s'; use " FORMATS, options->format)
               : 0;
}

/* A flag that would do nothing is refused, rather than ignored in silence. */
static int check_flags(const report_options *options, format chosen, tally_error *err)
{
    const tl_view *view = &options->view;
    bool is_profile = chosen == PPROF || chosen == FOLDED || chosen == CALLGRIND;
    bool shapes_text = view->sort || view->focus || view->percentiles || view->flat ||
                       view->threads || view->calls || view->spread;
    const char *idle = NULL;
    if (options->of && !is_profile)
        idle = "--of applies only to pprof, folded and callgrind";
    else if (view->metric && !is_profile && chosen != TEXT)
        idle = "--metric applies only to text, pprof, folded and callgrind";
    else if (view->limit && chosen != TEXT && chosen != MARKDOWN && chosen != PROMETHEUS)
        idle = "--limit applies only to text, markdown and prometheus";
    else if (shapes_text && chosen != TEXT)
        idle = "--sort, --focus, --percentiles, --flat, --threads, --calls and --spread apply "
               "only to text";
    if (idle)
        return tl_fail(err, EINVAL, "%s; leave it out for %s", idle, formats[chosen][0]);
    if (chosen == PPROF && !options->out && isatty(STDOUT_FILENO))
        return tl_fail(err, EINVAL, "a pprof profile is binary; add --out FILE");
    return 0;
}

static int put_profile(tl_page *page, const tl_run *run, format chosen,
                       const report_options *options, tally_error *err)
{
    tl_tree tree;
    int status = tl_tree_choose(&page->scratch, run, options->of, options->view.metric,
                                chosen != FOLDED, &tree, err);
    if (status)
        return status;
    if (tree.columns.items[0].gaps)
        tl_complain("%s is missing in places, which this format can only leave out",
                    tree.columns.items[0].metric);
    if (chosen == FOLDED)
        tl_export_folded(page, &tree);
    else if (chosen == PPROF)
        tl_export_pprof(page, run, &tree);
    else
        tl_export_callgrind(page, run, &tree);
    return 0;
}

static int put_text(tl_page *page, const tl_saved_run *saved, tl_view view, tally_error *err)
{
    int status = tl_view_check(&view, &saved->run, err);
    if (status)
        return status;
    view.code = true;
    tl_report_text(page, &saved->run, &view);
    tl_export_imbalance(page, saved, view.limit);
    return 0;
}

static int put_run(tl_page *page, const tl_saved_run *saved, format chosen,
                   const report_options *options, tally_error *err)
{
    tl_book book;
    switch (chosen) {
    case TEXT:
        return put_text(page, saved, options->view, err);
    case MARKDOWN:
        book = tl_book_of(&page->scratch, saved);
        tl_export_markdown(page, &book, options->view.limit);
        return 0;
    case CSV:
        book = tl_book_of(&page->scratch, saved);
        tl_export_csv(page, &book);
        return 0;
    case HTML:
        tl_html_run(page, saved, false);
        return 0;
    case PROMETHEUS:
        tl_export_prometheus(page, &(tl_exposed){&saved->run, NULL, NAN}, 1, options->view.limit);
        return 0;
    case TRACE:
        return tl_export_trace(page, &saved->run, err);
    case GBENCH:
        return tl_export_gbench(page, &saved->run, err);
    default:
        return put_profile(page, &saved->run, chosen, options, err);
    }
}

static int put_comparison(tl_page *page, const tl_comparison *comparison, format chosen,
                          tally_error *err)
{
    static void (*const writers[])(tl_page *,
                                   const tl_comparison *) = {[TEXT] = tl_comparison_text,
                                                             [MARKDOWN] = tl_comparison_markdown,
                                                             [CSV] = tl_export_comparison_csv,
                                                             [HTML] = tl_html_comparison};
    if (chosen >= TL_COUNT(writers))
        return tl_fail(err, EINVAL,
                       "a comparison has no %s form; use text, markdown, csv or html, or give one "
                       "of its runs",
                       formats[chosen][0]);
    writers[chosen](page, comparison);
    return 0;
}

static int put_file(tl_page *page, const char *path, const report_options *options,
                    tally_error *err)
{
    format chosen;
    int status = choose_format(options, &chosen, err);
    if (status || (status = check_flags(options, chosen, err)))
        return status;
    tl_document document;
    status = tl_document_load(path, &document, err);
    if (!status)
        status = document.comparison ? put_comparison(page, document.comparison, chosen, err)
                                     : put_run(page, &document.saved, chosen, options, err);
    tl_run_free(&document.saved.run);
    return status;
}

static int report(void *ctx, const tl_arguments *arguments)
{
    const report_options *options = ctx;
    tally_error err;
    tl_page page = tl_page_for(STDOUT_FILENO);
    page.colour &= !options->out;
    int failure = 0;
    if (options->schema == (arguments->words.count > 0))
        failure = tl_fail(&err, EINVAL, "too %s arguments; usage: tally report RUN [FLAGS]",
                          options->schema ? "many" : "few");
    else if (options->schema)
        tl_export_schema(&page);
    else
        failure = put_file(&page, arguments->words.items[0], options, &err);
    if (!failure && (page.scratch.failed || page.text.failed))
        failure = tl_no_memory(&err);
    if (!failure && !options->out)
        return tl_cli_print(&page, STDOUT_FILENO);
    failure = failure ? failure : tl_file_save(options->out, &page.text, 0666, &err);
    tl_page_free(&page);
    return failure ? tl_cli_refuse(&err) : TL_EXIT_FINE;
}

const tl_command tl_report_command = {
    .name = "report",
    .summary = "Show a saved run or comparison, or export it",
    .usage = "RUN [FLAGS]\n--schema",
    .details = "FORMAT is " FORMATS ".\n"
               "Without --format, an --out that ends in .html, .md, .csv or the like chooses it.\n"
               "RUN may also be Google Benchmark's JSON, or '-' for the standard input.",
    .flags = flags,
    .options_size = sizeof(report_options),
    .most_words = 1,
    .run = report};

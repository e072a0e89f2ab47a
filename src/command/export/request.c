#include "command/export/request.h"

#include "command/html/html.h"
#include "core/base/file.h"
#include "core/base/format.h"
#include "core/base/strings.h"
#include "core/view/narrow.h"
#include "core/view/text.h"
#include <string.h>

#define ADDRESS(name) &tl_export_as_##name,
static const tl_export_format *const formats[] = {TL_FORMATS(ADDRESS) NULL};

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

static const tl_export_format *choose_format(tl_arena *arena, const tl_report_request *request,
                                             tally_error *err)
{
    const char *closest = NULL;
    for (const tl_export_format *const *format = formats; *format; format++) {
        if (request->format ? strcmp(request->format, (*format)->name) == 0
                            : request->out && tl_ends_with(request->out, (*format)->ending))
            return *format;
        if (request->format)
            tl_suggest(request->format, (*format)->name, &closest);
    }
    if (closest)
        tl_error_set(err, EINVAL, "unknown format '%s'; did you mean '%s'?", request->format,
                     closest);
    else if (request->format)
        tl_error_set(err, EINVAL, "unknown format '%.100s'; use %s", request->format,
                     names_with(arena, 0, " or "));
    return request->format ? NULL : &tl_export_as_text;
}

static bool shows_calls(const tl_browsing *browsing)
{
    return browsing->tree || browsing->bottom_up || browsing->callers;
}

static bool browses(const tl_report_request *request)
{
    return shows_calls(&request->browsing) || request->browsing.source;
}

/* The first flag that is given of those that arrange the text's tables, or NULL. */
static const char *table_flag(const tl_view *view)
{
    const struct {
        bool given;
        const char *name;
    } flags[] = {{view->sort, "--sort"},
                 {view->percentiles, "--percentiles"},
                 {view->flat, "--flat"},
                 {view->calls, "--calls"},
                 {view->spread, "--spread"}};
    for (size_t i = 0; i < TL_COUNT(flags); i++)
        if (flags[i].given)
            return flags[i].name;
    return NULL;
}

static bool asks_for_part(const tl_report_request *request)
{
    const tl_view *view = &request->view;
    return table_flag(view) || view->limit || view->focus || view->metric || view->threads ||
           request->browsing.of || !tl_slice_is_whole(&request->slice);
}

bool tl_request_asks_anything(const tl_report_request *request)
{
    return request->format || browses(request) || asks_for_part(request);
}

static int check_format(tl_arena *arena, const tl_view *view, const tl_export_format *format,
                        tally_error *err)
{
    bool shows_tree = format->traits & TL_SHOWS_TREE;
    const struct {
        const char *flag;
        unsigned needs;
    } uses[] = {{view->metric ? "--metric" : NULL, TL_TAKES_METRIC},
                {view->limit ? "--limit" : NULL, TL_TAKES_LIMIT},
                {table_flag(view), TL_TAKES_VIEW},
                {view->focus && !shows_tree ? "--focus" : NULL, TL_TAKES_METRIC},
                {view->threads && !shows_tree ? "--threads" : NULL, TL_TAKES_METRIC}};
    for (size_t i = 0; i < TL_COUNT(uses); i++)
        if (uses[i].flag && !(format->traits & uses[i].needs))
            return tl_fail(err, EINVAL, "%s applies only to %s; leave it out for %s", uses[i].flag,
                           names_with(arena, uses[i].needs, " and "), format->name);
    return 0;
}

static int check_browsing(const tl_report_request *request, const tl_export_format *format,
                          tally_error *err)
{
    if (format != &tl_export_as_text && shows_calls(&request->browsing))
        return tl_fail(err, EINVAL,
                       "--tree, --bottom-up and --callers apply only to text; a page always has "
                       "those views");
    if (format != &tl_export_as_text && format != &tl_export_as_html)
        return tl_fail(err, EINVAL, "--source applies only to text and html; leave it out for %s",
                       format->name);
    if (table_flag(&request->view))
        return tl_fail(err, EINVAL,
                       "--tree, --bottom-up, --callers and --source take only --of, --metric, "
                       "--limit, --focus and the flags for slices; leave out %s",
                       table_flag(&request->view));
    if (request->view.threads && !shows_calls(&request->browsing))
        return tl_fail(err, EINVAL, "--source adds up all threads; choose one with --thread");
    return 0;
}

const tl_export_format *tl_request_check(tl_arena *arena, const tl_report_request *request,
                                         tally_error *err)
{
    const tl_export_format *format = choose_format(arena, request, err);
    if (!format || (browses(request) ? check_browsing(request, format, err)
                                     : check_format(arena, &request->view, format, err)))
        return NULL;
    return format;
}

static int put_browsed(tl_printer *printer, const tl_document *document,
                       const tl_export_format *format, const tl_report_request *request,
                       tally_error *err)
{
    const tl_browsing *browsing = &request->browsing;
    const tl_comparison *comparison = document->comparison;
    const tl_run *run = comparison ? comparison->new_run : &document->run;
    const tl_run *old = comparison ? comparison->old_run : NULL;
    if (comparison && (!old || !run))
        return tl_fail(err, EINVAL, "this comparison lacks its runs; save it with --out");
    tl_source_listings listings = {0};
    if (comparison && shows_calls(browsing))
        tl_printer_line(printer, TL_DIM, 0, "These calls are the new run's.");
    int status = tl_browse_text(printer, run, browsing, &request->view, err);
    if (!status && browsing->source)
        status =
            tl_source_list(&printer->scratch, old, run, browsing, &request->view, &listings, err);
    if (status)
        return status;
    if (format == &tl_export_as_html)
        tl_html_report(printer, &(tl_html_contents){run, comparison, .listings = listings});
    else
        tl_source_text(printer, &listings);
    return 0;
}

static int put_tree(tl_printer *printer, const tl_run *run, const tl_export_format *format,
                    const tl_report_request *request, tally_error *err)
{
    const tl_view *view = &request->view;
    tl_tree tree = {0};
    int status = tl_tree_choose(&printer->scratch, run, request->browsing.of, view->metric,
                                format->traits & TL_SHOWS_LINES, &tree, err);
    if (status)
        return status;
    if (view->focus && !tl_tree_focus(&tree, view->focus))
        return tl_fail(err, EINVAL, TL_NOTHING_IN_FOCUS, view->focus);
    if (!tree.columns.items[0].selves.count)
        tl_complain(TL_NO_COST, tree.columns.items[0].metric);
    if (tree.columns.items[0].gaps)
        tl_complain("%s is missing in places, which this format can only leave out",
                    tree.columns.items[0].metric);
    return format->write_run(printer, &(tl_export){run, view, &tree, err});
}

/* What the sections of a report have that a flag could act on. */
typedef struct report_contents {
    bool notes, threads, metric, order;
} report_contents;

static report_contents contents_of(tl_arena *arena, const tl_run *run, const tl_view *view)
{
    tl_view detailed = *view;
    detailed.code = true;
    tl_report report = tl_report_of(arena, run, &detailed);
    report_contents has = {.threads = run->profile.threads.count};
    TL_EACH(section, &report.sections) {
        const char *kind = section->count && section->kind->name ? section->kind->name : "program";
        has.notes |= strcmp(kind, "queue") == 0;
        has.threads |= strstr(kind, "-thread") != NULL;
        has.order |= section->is_ordered;
        has.metric |=
            view->metric && strcmp(kind, "program") != 0 && tl_column_of(section, view->metric);
    }
    return has;
}

static int check_contents(tl_arena *arena, const tl_run *run, const tl_view *view, tally_error *err)
{
    if (!table_flag(view) && !view->metric && !view->threads)
        return 0;
    report_contents has = contents_of(arena, run, view);
    bool has_spans = run->profile.spans.count || tl_benchmarks_have_spans(run);
    tl_view of_spans = {.percentiles = view->percentiles,
                        .flat = view->flat,
                        .spread = view->spread,
                        .calls = view->calls && !has.notes};
    /* A span's table can be of a metric that was asked for and is missing. */
    if (view->metric && !has.metric && !(has_spans && TL_FIND(&run->metrics, view->metric)))
        return tl_fail(err, EINVAL,
                       "this run has no metric '%.60s' in any list; --format csv shows those that "
                       "it has, and TALLY_METRICS chooses a span's",
                       view->metric);
    if (table_flag(&of_spans) && !has_spans)
        return tl_fail(err, EINVAL, "%s is for spans, and there are none here; leave it out",
                       table_flag(&of_spans));
    if (view->sort && !has_spans && !has.order)
        return tl_fail(err, EINVAL,
                       "no list here has a figure for --sort %.60s; sort by total or name, or "
                       "choose a figure with --metric",
                       view->sort);
    if (view->threads && !has.threads)
        return tl_fail(err, EINVAL,
                       "nothing here is kept by thread; spans are, and --cpu and --wall where they "
                       "sample from outside");
    return 0;
}

static int put_sections(tl_printer *printer, tl_run *run, const tl_export_format *format,
                        const tl_report_request *request, tally_error *err)
{
    const tl_view *view = &request->view;
    int status = tl_view_check(view, err);
    if (!status && request->browsing.of)
        status = tl_run_keep_profile(run, request->browsing.of, err);
    if (status || (status = check_contents(&printer->scratch, run, view, err)))
        return status;
    /* The spans' own table says so if nothing in it matches. */
    if (view->focus && !tl_run_focus(run, view->focus) && !run->profile.spans.count &&
        !tl_benchmarks_have_spans(run))
        return tl_fail(err, EINVAL, TL_NOTHING_IN_FOCUS, view->focus);
    return format->write_run(printer, &(tl_export){run, view, &(tl_tree){0}, err});
}

static int cut_down(tl_document *document, const tl_report_request *request, bool splits,
                    tally_error *err)
{
    const char *of = request->browsing.of;
    if (tl_slice_is_whole(&request->slice) && !splits)
        return 0;
    if (document->comparison || (of && strcmp(of, "cpu") != 0 && strcmp(of, "wall") != 0))
        return tl_fail(
            err, EINVAL,
            "only one run's cpu and wall profiles can be cut by thread, process or time; "
            "leave out %s",
            splits ? "--threads" : "--from, --to, --thread and --process");
    return tl_run_slice(&document->run, &request->slice, splits, err);
}

static int put_comparison(tl_printer *printer, const tl_comparison *comparison,
                          const tl_export_format *format, const tl_report_request *request,
                          tally_error *err)
{
    if (!format->write_comparison)
        return tl_fail(err, EINVAL,
                       "a comparison has no %s form; use text, markdown, csv or html, or give one "
                       "of its runs",
                       format->name);
    if (asks_for_part(request))
        return tl_fail(err, EINVAL,
                       "a comparison is shown whole; leave out the flags that choose a part, or "
                       "add --tree, --callers or --source");
    format->write_comparison(printer, comparison);
    return 0;
}

int tl_request_answer(tl_printer *printer, tl_document *document, const tl_export_format *format,
                      const tl_report_request *request, tally_error *err)
{
    bool shows_tree = format->traits & TL_SHOWS_TREE;
    /* In a tree, --threads gives each thread a root of its own. */
    bool splits = request->view.threads && (shows_calls(&request->browsing) || shows_tree);
    int status = cut_down(document, request, splits, err);
    if (status)
        return status;
    if (browses(request))
        return put_browsed(printer, document, format, request, err);
    if (document->comparison)
        return put_comparison(printer, document->comparison, format, request, err);
    return shows_tree ? put_tree(printer, &document->run, format, request, err)
                      : put_sections(printer, &document->run, format, request, err);
}

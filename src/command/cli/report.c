/* tally report */
#include "command/cli/commands.h"
#include "command/export/request.h"
#include <unistd.h>

#define NAME(name) " " #name

typedef struct report_options {
    tl_report_request request;
    bool schema;
} report_options;

static const tl_flag flags[] = {
    TL_FLAG(report_options, "format", TEXT, request.format, "FORMAT", "one of those below"),
    TL_FLAG(report_options, "out", TEXT, request.out, "FILE", "write it there"),
    TL_FLAGS(report_options, request.browsing, tl_browsing_flags),
    TL_FLAG(report_options, "schema", SWITCH, schema, NULL, "print the run file's JSON Schema"),
    TL_FLAGS(report_options, request.slice, tl_slice_flags),
    TL_FLAGS(report_options, request.view, tl_view_flags),
    {0},
};

static int put_file(tl_printer *printer, const char *path, const tl_report_request *request,
                    tally_error *err)
{
    const tl_export_format *format = tl_request_check(&printer->scratch, request, err);
    if (!format)
        return -EINVAL;
    if (format->traits & TL_IS_BINARY && !request->out && isatty(STDOUT_FILENO))
        return tl_fail(err, EINVAL, "a %s profile is binary; add --out FILE", format->name);
    tl_document document;
    int status = tl_document_load(path, &document, err);
    status = status ? status : tl_request_answer(printer, &document, format, request, err);
    tl_run_free(&document.run);
    return status;
}

static int report(void *ctx, const tl_arguments *arguments, tally_error *err)
{
    const report_options *options = ctx;
    if (options->schema == (arguments->words.count > 0))
        return tl_fail(err, EINVAL, "too %s arguments; usage: tally report RUN [FLAGS]",
                       options->schema ? "many" : "few");
    if (options->schema && tl_request_asks_anything(&options->request))
        return tl_fail(err, EINVAL, "--schema takes only --out; leave out the other flags");
    tl_printer printer = tl_printer_for(STDOUT_FILENO);
    printer.colour &= !options->request.out;
    int status = 0;
    if (options->schema)
        tl_export_schema(&printer);
    else
        status = put_file(&printer, arguments->words.items[0], &options->request, err);
    if (!status && (printer.scratch.failed || printer.text.failed))
        status = tl_no_memory(err);
    if (!status)
        return tl_cli_emit(&printer, options->request.out, err);
    tl_printer_free(&printer);
    return status;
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

/* tally report */
#include "base/file.h"
#include "cli/commands.h"
#include "report/text.h"
#include "run/read.h"
#include <string.h>
#include <unistd.h>

typedef struct report_options {
    const char *format, *out;
    tl_view view;
} report_options;

static const tl_flag flags[] = {
    TL_FLAG(report_options, "format", TEXT, format, "FORMAT", "text"),
    TL_FLAG(report_options, "out", TEXT, out, "FILE", "write it there"),
    TL_FLAGS(report_options, view, tl_view_flags),
    {0},
};

static int show(const tl_run *run, report_options *options)
{
    tally_error err;
    tl_page page = options->out ? (tl_page){0} : tl_page_for(STDOUT_FILENO);
    options->view.code = true;
    tl_report_text(&page, run, &options->view);
    if (!options->out)
        return tl_cli_print(&page, STDOUT_FILENO);
    int failure = tl_file_save(options->out, &page.text, 0666, &err);
    tl_page_free(&page);
    return failure ? tl_cli_refuse(&err) : TL_EXIT_FINE;
}

static int report(void *ctx, const tl_arguments *arguments)
{
    report_options *options = ctx;
    if (options->format && strcmp(options->format, "text") != 0) {
        tl_complain("unknown format '%s'; use text", options->format);
        return TL_EXIT_BAD_INPUT;
    }
    tl_run run;
    tally_error err;
    int status = tl_run_load(arguments->words.items[0], &run, &err) ? tl_cli_refuse(&err)
                                                                    : show(&run, options);
    tl_run_free(&run);
    return status;
}

const tl_command tl_report_command = {.name = "report",
                                      .summary = "Show a saved run",
                                      .usage = "RUN [FLAGS]",
                                      .flags = flags,
                                      .options_size = sizeof(report_options),
                                      .least_words = 1,
                                      .most_words = 1,
                                      .run = report};

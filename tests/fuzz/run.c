/* Any file that loads as a run must also report and compare, and never command the terminal. */
#include "command/compare/budgets.h"
#include "command/compare/compare.h"
#include "command/export/comparison.h"
#include "command/export/formats.h"
#include "command/load/read.h"
#include "core/base/file.h"
#include "core/base/format.h"
#include "fuzz.h"
#include <sys/mman.h>
#include <unistd.h>

static void use(const tl_run *run)
{
    tl_printer printer = {0};
    tl_comparison comparison;
    tally_error err;
    const tl_export export = {run, &(tl_view){0}, .err = &err};
    tl_export_as_text.write_run(&printer, &export);
    tl_export_as_markdown.write_run(&printer, &export);
    tl_export_as_csv.write_run(&printer, &export);
    tl_comparison_init(&comparison);
    comparison.old_name = comparison.new_name = "";
    if (tl_compare(&comparison, run, run, &(tl_policy){0}, NULL, &err) == 0) {
        tl_compare_explain(&comparison, run, run);
        tl_comparison_text(&printer, &comparison);
        tl_comparison_markdown(&printer, &comparison);
    }
    tl_subjects subjects = tl_subjects_of(&comparison.arena, run);
    tl_budgets_write(&printer.text, &subjects);
    if (strchr(tl_text_string(&printer.text), '\033'))
        abort();
    tl_arena_free(&comparison.arena);
    tl_printer_free(&printer);
}

static void fuzz_text(const char *text)
{
    char path[32];
    int fd = memfd_create("run", 0);
    tl_write_all(fd, text, strlen(text));
    tl_format(path, sizeof path, "/proc/self/fd/%d", fd);
    tl_run run;
    tally_error err;
    if (tl_run_load(path, &run, &err) == 0)
        use(&run);
    tl_run_free(&run);
    close(fd);
}

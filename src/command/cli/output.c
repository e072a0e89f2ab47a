/* How the commands print and save what they have to say. */
#include "command/cli/commands.h"
#include "core/base/file.h"
#include "core/view/text.h"
#include "measure/revisions/git.h"
#include <unistd.h>

int tl_cli_refuse(const tally_error *err)
{
    tl_complain("%s", err->message);
    return TL_EXIT_BAD_INPUT;
}

int tl_cli_print(tl_printer *printer, int fd)
{
    int status = tl_printer_flush(printer, fd);
    if (!status || status == -EPIPE)
        return TL_EXIT_FINE;
    tl_complain("cannot write the output: %s", tl_strerror(-status));
    return TL_EXIT_BAD_INPUT;
}

int tl_cli_list_benchmarks(const tl_run *run)
{
    tl_printer printer = tl_benchmark_names(run);
    return tl_cli_print(&printer, STDOUT_FILENO);
}

int tl_cli_emit(tl_printer *printer, const char *out, tally_error *err)
{
    if (!out)
        return tl_cli_print(printer, STDOUT_FILENO);
    int status = tl_file_save(out, &printer->text, 0666, err);
    tl_printer_free(printer);
    return status;
}

static int report_run(const tl_child *child, tl_run *run, const char *out, const tl_view *view)
{
    tally_error err;
    run->machine = tl_machine_describe(&run->arena);
    if (child->command && (run->program = tl_program_describe(&run->arena, child->command)))
        run->program->exit_status = child->exit_status;
    if (out)
        tl_run_add_commit(run);
    int failure = run->arena.failed ? tl_no_memory(&err) : 0;
    if (out && !failure)
        failure = tl_run_save(run, out, 0666, &err);
    tl_printer printer = tl_printer_for(STDERR_FILENO); /* stdout is the command's */
    if (!run->arena.failed)
        tl_report_text(&printer, run, view);
    tl_printer_flush(&printer, STDERR_FILENO);
    return failure ? tl_cli_refuse(&err) : TL_EXIT_FINE;
}

int tl_cli_report_command(const tl_child *child, tl_run *run, const char *out, const tl_view *view,
                          const tally_error *failure)
{
    int status = failure ? tl_cli_refuse(failure) : report_run(child, run, out, view);
    return child->exit_status ? (uint8_t)child->exit_status : status;
}

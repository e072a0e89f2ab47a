#include "command/cli/metered.h"

#include "command/cli/commands.h"
#include "core/view/text.h"
#include "measure/revisions/git.h"
#include <unistd.h>

int tl_metered_report(const tl_child *child, tl_run *run, const char *out, const tl_view *view)
{
    tally_error err;
    run->machine = tl_machine_describe(&run->arena);
    if (child->command && (run->program = tl_program_describe(&run->arena, child->command)))
        run->program->exit_status = child->exit_status;
    if (out)
        tl_run_add_commit(run);
    int failure = run->arena.failed ? tl_no_memory(&err)
                  : out             ? tl_run_save(run, out, 0666, &err)
                                    : 0;
    tl_printer printer = tl_printer_for(STDERR_FILENO); /* stdout is the command's */
    if (!run->arena.failed)
        tl_report_text(&printer, run, view);
    tl_printer_flush(&printer, STDERR_FILENO);
    return failure ? tl_cli_refuse(&err) : TL_EXIT_FINE;
}

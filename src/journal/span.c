#include "journal/span.h"

#include "base/file.h"
#include "report/text.h"
#include "run/from_meter.h"
#include "span/names.h"
#include "span/output.h"
#include "span/registry.h"
#include "span/settings.h"
#include <unistd.h>

const char *tl_span_current_name(void)
{
    const tl_span_thread *thread = TL_MINE(tl_this_thread);
    const tl_open_span *top = thread && !thread->calibrating ? TL_GET(thread->top) : NULL;
    const tl_node *node = top && top != thread->base ? top->cursor : NULL;
    return node && node->name ? tl_name_text(node->name) : NULL;
}

static void add_spans(tl_run *run)
{
    const tl_setup *setup = tl_registry_collect(&run->arena, &run->profile).setup;
    tl_run_metric *time = setup ? tl_run_metric_get(run, "time") : NULL;
    if (time)
        time->unit = "ns";
    for (unsigned i = 0; setup && i < setup->metrics.count; i++)
        tl_run_describe(run, &setup->metrics, i);
    tl_settings_add_warnings(run);
}

/* Printed spans come in a report of their own, but one file has to hold both. */
void tl_span_report_with(void (*add)(tl_run *run))
{
    TL_KEEP_ERRNO;
    if (tl_output_is_muted())
        return;
    char path[PATH_MAX];
    tally_error err;
    tl_run run;
    tl_run_init(&run);
    add(&run);
    run.machine = tl_machine_describe(&run.arena);
    run.program = tl_program_describe(&run.arena, NULL);
    bool saving = tl_settings_path(path);
    if (saving) {
        tl_output_mute();
        add_spans(&run);
    }
    if (!saving || tl_run_save(&run, path, 0666, &err) != 0) {
        if (saving)
            tl_complain("TALLY_OUT: %s", err.message);
        tl_page page = tl_page_for(STDERR_FILENO);
        tl_report_text(&page, &run, &tl_settings_get()->view);
        tl_page_print(&page, STDERR_FILENO);
    }
    tl_run_free(&run);
}

#include "runtime/heap/session.h"

#include "core/base/file.h"
#include "core/base/format.h"
#include "core/base/monotonic.h"
#include "core/base/variables.h"
#include "core/run/sites.h"
#include "core/view/text.h"
#include "runtime/heap/hooks.h"
#include "runtime/heap/trace.h"
#include "runtime/span/output.h"
#include "runtime/stacks/harvest.h"
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <tally/heap.h>
#include <unistd.h>

static char folder[PATH_MAX]; /* where `tally record` collects journals, or empty */
static uint64_t one_in;
static const char *bad_setting;

static uint64_t parse_rate(const char *text)
{
    uint64_t rate = 0;
    if (strcmp(text, "all") == 0)
        return 1;
    if (strcmp(text, "on") == 0)
        return TL_USUAL_ONE_IN;
    if (strcmp(text, "off") != 0 && (!tl_parse_u64(text, &rate) || rate > TL_SPARSEST))
        bad_setting = text;
    return bad_setting ? 0 : rate;
}

static void add_heap(tl_run *run)
{
    const tl_journal *journal = tl_trace.journal;
    if (!journal)
        return;
    tl_namer namer = {.arena = &run->arena};
    tl_heap_set_ignoring(true);
    tl_journal_harvest(journal->head, journal->size, tl_monotonic_ns(), &namer, &run->stacks);
    tl_journal_warn(journal->head->lost, &namer, &run->warnings);
    tl_stacks_finish(&run->arena, &run->stacks);
    tl_namer_close(&namer);
    tl_heap_set_ignoring(false);
}

/* Under `tally record`, the command makes the report. */
static bool start(void)
{
    bool started = tl_trace_start(*folder ? folder : NULL, one_in);
    if (tl_trace.journal && !*folder)
        tl_output_with_heap(add_heap);
    return started;
}

void tl_session_boot(void)
{
    static bool booted;
    if (booted || !environ)
        return;
    booted = true;
    TL_KEEP_ERRNO;
    const char *rate = tl_variable_get(TL_TALLY_HEAP), *place = tl_variable_get(TL_TALLY_RECORD);
    if (place && strlen(place) < sizeof folder)
        strcpy(folder, place);
    if (rate && *rate && (one_in = parse_rate(rate)))
        start();
}

static void in_child(void)
{
    if (one_in)
        start();
}

static void check_hooks(void)
{
    const char *why = tl_heap_why_untraceable();
    if (why && tl_trace.journal)
        tl_journal_give_up(tl_trace.journal, why);
}

void tl_session_load(void)
{
    TL_KEEP_ERRNO;
    tl_session_boot();
    pthread_atfork(NULL, NULL, in_child);
    if (bad_setting)
        tl_complain("TALLY_HEAP takes on, all, off, or N up to %d to sample one allocation "
                    "in N, not '%s'. Nothing is traced.",
                    TL_SPARSEST, bad_setting);
    if (one_in && !tl_trace.journal && !*folder)
        tl_complain("TALLY_HEAP: there is no memory for tracing; raise ulimit -v");
    if (one_in)
        check_hooks();
}

int tally_heap_start(unsigned rate, tally_error *err)
{
    static pthread_mutex_t starting = PTHREAD_MUTEX_INITIALIZER;
    TL_KEEP_ERRNO;
    const char *why = tl_heap_why_untraceable();
    if (why)
        return tl_fail(err, ENOTSUP, "%s", why);
    if (rate > TL_SPARSEST)
        return tl_fail(err, EINVAL, "one in %u is too sparse; use at most %d", rate, TL_SPARSEST);
    pthread_mutex_lock(&starting);
    if (!tl_trace.journal) {
        one_in = rate ? rate : TL_USUAL_ONE_IN;
        if (start())
            check_hooks();
    }
    pthread_mutex_unlock(&starting);
    if (err)
        *err = (tally_error){0};
    return tl_tracing() ? 0 : tl_no_memory(err);
}

int tally_heap_snapshot(const char *path, tally_error *err)
{
    TL_KEEP_ERRNO;
    if (!one_in)
        return tl_fail(err, EINVAL,
                       "nothing is traced; call tally_heap_start, or set TALLY_HEAP=on");
    if (err)
        *err = (tally_error){0};
    tl_run run;
    tl_run_init(&run);
    add_heap(&run);
    run.machine = tl_machine_describe(&run.arena);
    run.program = tl_program_describe(&run.arena, NULL);
    int status;
    if (path) {
        status = tl_run_save(&run, path, 0666, err);
    } else {
        tl_page page = tl_page_for(STDERR_FILENO);
        tl_report_text(&page, &run, &(tl_view){0});
        int code = -tl_page_print(&page, STDERR_FILENO);
        status = code ? tl_fail(err, code, "cannot print the sites: %s", tl_strerror(code)) : 0;
    }
    tl_run_free(&run);
    return status;
}

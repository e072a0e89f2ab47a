#include "runtime/heap/session.h"

#include "core/base/file.h"
#include "core/base/format.h"
#include "core/base/monotonic.h"
#include "core/base/variables.h"
#include "core/base/vitals.h"
#include "core/run/sites.h"
#include "core/view/text.h"
#include "runtime/heap/family.h"
#include "runtime/heap/trace.h"
#include "runtime/process/lifetime.h"
#include "runtime/stacks/audit.h"
#include "runtime/stacks/harvest.h"
#include "runtime/stacks/loaded.h"
#include <limits.h>
#include <math.h>
#include <pthread.h>
#include <string.h>
#include <tally/heap.h>
#include <unistd.h>

static char folder[PATH_MAX]; /* where `tally record` collects journals, or empty */
static uint64_t one_in;
static const char *bad_setting;

/* Whether resident memory can be checked: tracing began with the process, and no report has been
 * made yet. */
static atomic_bool saw_the_start;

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
    if (!tl_trace.journal)
        return;
    tl_journal_view journal = tl_journal_view_of(tl_trace.journal);
    const tl_journal_head *head = journal.head;
    tl_namer namer = {.arena = &run->arena};
    tl_heap_audit audit = {0};
    tl_heap_set_ignoring(true);
    if (!*head->missing) { /* before naming, which takes much memory itself */
        tl_heap_audit_add(&audit, head);
        tl_heap_audit_warn(&audit, saw_the_start ? tl_process_resident().peak : NAN, &run->arena,
                           &run->warnings);
    }
    tl_journal_harvest(namer.arena, journal, tl_monotonic_ns(), &namer, &run->stacks);
    tl_journal_warn(head->lost, &namer, &run->arena, &run->warnings);
    tl_stacks_finish(&run->arena, &run->stacks);
    tl_namer_close(&namer);
    tl_heap_set_ignoring(false);
    saw_the_start = false;
}

/* Naming the sites calls malloc, which is safe only at exit. */
static void add_to_run(tl_run *run, tl_occasion occasion)
{
    if (*folder) /* `tally record` reads the journal itself */
        return;
    if (occasion == TL_AT_EXIT)
        add_heap(run);
    else
        TL_APPEND(&run->arena, &run->warnings,
                  "the heap's sites are reported only at exit; call tally_heap_snapshot, or use "
                  "`tally record --heap`");
}

static void check_hooks(void)
{
    const char *why = tl_heap_why_untraceable();
    if (why)
        tl_trace_give_up(why);
}

static void ask_for_report(void)
{
    if (tl_trace.journal && !*folder)
        tl_process_report_at_exit();
}

static void in_child(void)
{
    if (tl_trace_start_in_child())
        check_hooks();
    ask_for_report();
}

static void start(void)
{
    static tl_client heap = {.add_to_run = add_to_run, .in_child = in_child};
    tl_trace_start(*folder ? folder : NULL, one_in);
    tl_process_register(&heap);
    ask_for_report();
}

/* The rest of starting, which may not be done inside malloc. */
static void finish_starting(void)
{
    tl_loaded_start();
    tl_trace_measure_code();
    check_hooks();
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
    one_in = rate && *rate ? parse_rate(rate) : 0;
    saw_the_start = one_in;
    if (one_in)
        start();
}

void tl_session_load(void)
{
    TL_KEEP_ERRNO;
    tl_session_boot();
    if (bad_setting)
        tl_complain("TALLY_HEAP takes on, all, off, or N up to %d to sample one allocation "
                    "in N, not '%s'. Nothing is traced.",
                    TL_SPARSEST, bad_setting);
    if (one_in && !tl_trace.journal && !*folder)
        tl_complain("TALLY_HEAP: there is no memory for tracing; raise ulimit -v");
    if (one_in)
        finish_starting();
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
        start();
        finish_starting();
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
        tl_printer printer = tl_printer_for(STDERR_FILENO);
        tl_report_text(&printer, &run, &(tl_view){0});
        int code = -tl_printer_flush(&printer, STDERR_FILENO);
        status = code ? tl_fail(err, code, "cannot print the sites: %s", tl_strerror(code)) : 0;
    }
    tl_run_free(&run);
    return status;
}

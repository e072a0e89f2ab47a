#include "runtime/span/output.h"

#include "core/base/file.h"
#include "core/base/variables.h"
#include "core/run/baseline.h"
#include "core/view/text.h"
#include "runtime/meter/from_meter.h"
#include "runtime/span/lock.h"
#include "runtime/span/names.h"
#include "runtime/span/registry.h"
#include "runtime/span/settings.h"
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pthread_mutex_t writing = PTHREAD_MUTEX_INITIALIZER;
static _Atomic bool muted, complained;
static bool finished;
static void (*_Atomic heap_adder)(tl_run *run);
static _Atomic pid_t heap_owner;

/* What the roots come to, or NaN if any of them is unknown. */
static double sum_of_roots(const tl_run_spans *spans, const tl_run_metric *metric)
{
    double sum = 0;
    TL_EACH(span, spans) {
        double total = span->parent < 0 ? tl_span_total(span, metric->name) : 0;
        sum = metric->peak && !isnan(total) && !isnan(sum) ? TL_MAX(sum, total) : sum + total;
    }
    return sum;
}

static void describe_metrics(tl_run *run, const tl_epoch *epoch)
{
    tl_run_metric *time = epoch->setup ? tl_run_metric_get(run, "time") : NULL;
    if (!time)
        return;
    time->unit = "ns";
    time->scope = "wall clock";
    time->source = tl_clock_get()->name;
    int64_t elapsed = (int64_t)(tl_span_now() - epoch->start) / TL_FINE;
    TL_APPEND(&run->arena, &run->totals, {"time", (double)TL_MAX(elapsed, 0)});
    const tl_metrics *metrics = &epoch->setup->metrics;
    for (unsigned i = 0; i < metrics->count; i++) {
        tl_run_metric *metric = tl_run_describe(run, metrics, i);
        if (!metric || metric->missing || TL_FIND(&run->totals, metric->name))
            continue;
        if (metric->scope && strncmp(metric->scope, "this thread", 11) == 0)
            metric->scope = tl_arena_format(&run->arena, "inside spans, on their own threads%s",
                                            metric->scope + 11);
        if (!metric->numerator)
            TL_APPEND(&run->arena, &run->totals,
                      {metric->name, sum_of_roots(&run->profile.spans, metric)});
    }
}

static void describe_waits(tl_run *run)
{
    const char *const names[] = {TL_OFF_CPU_TIME, tl_wait_metric(TL_LOCK_WAIT),
                                 tl_wait_metric(TL_QUEUE_WAIT)};
    const tl_run_spans *spans = &run->profile.spans;
    for (size_t i = 0; spans->count && i < TL_COUNT(names); i++) {
        tl_run_metric *metric =
            TL_FIND(&spans->items[0].metrics, names[i]) ? tl_run_metric_get(run, names[i]) : NULL;
        if (metric) {
            metric->unit = "ns";
            metric->scope = "inside spans, on their own threads";
            metric->source = i ? "probes" : "derived";
        }
    }
}

static void add_warnings(tl_run *run)
{
    static const char *const texts[TL_TROUBLES] = {
        [TL_TOO_MANY_NAMES] = "there are more than 16,384 span names, so the rest are pooled under "
                              "'(other names)'; put what varies in a note, not in the name",
        [TL_TOO_DEEP] = "spans nested more than 1,024 deep, so the rest are pooled under '(deeper "
                        "spans)'; look for a span that is begun and never ended",
        [TL_TOO_MANY_PATHS] =
            "a thread has more than 65,536 paths of spans, so the rest are pooled "
            "under '(other paths)'; use fewer spans, or set TALLY_FUNCTIONS",
        [TL_STRAY_END] = "tally_span_end was given a span that was not open; end each span once, "
                         "innermost first, on the thread that began it",
        [TL_OUT_OF_MEMORY] = "memory ran out, so some spans are not in this report",
        [TL_TOO_MANY_PROBES] =
            "there are more than 4,000 names of tasks, queues, locks and gauges, "
            "so the rest are pooled under '(other names)'; use fewer names",
        [TL_TOO_MANY_TASKS] =
            "more than 1,048,576 tasks were open at once, so some are not in this "
            "report; finish or cancel each task",
        [TL_STRAY_TASK] =
            "a task was resumed while it was running or after its end, or suspended "
            "by a thread that was not running it; suspend each task before handing it on",
    };
    _Static_assert(TL_MOST_NAMES == 16384 && TL_MOST_DEPTH == 1024 && TL_MOST_PATHS == 65536,
                   "the warnings state the limits");
    tl_settings_add_warnings(run);
    for (int i = 0; i < TL_TROUBLES; i++)
        if (tl_span_troubles[i])
            TL_APPEND(&run->arena, &run->warnings, texts[i]);
    const char *unsteady = tl_baseline_warning(&run->arena, &run->profile, NULL);
    if (unsteady && !tl_variable_get(TL_TALLY_RECORD)) /* which warns once for all its processes */
        TL_APPEND(&run->arena, &run->warnings, unsteady);
}

static void make_run(tl_run *run, tl_occasion occasion)
{
    tl_run_init(run);
    tl_epoch epoch = tl_registry_collect_whole(&run->arena, &run->profile);
    if (run->profile.flow.process)
        run->profile.flow.process->running = occasion < TL_AT_END;
    describe_metrics(run, &epoch);
    describe_waits(run);
    add_warnings(run);
    if (tl_output_has_heap() && occasion == TL_AT_EXIT)
        heap_adder(run);
    else if (tl_output_has_heap()) /* naming its sites takes malloc */
        TL_APPEND(&run->arena, &run->warnings,
                  "the heap's sites are reported only at exit; call tally_heap_snapshot, or use "
                  "`tally record --heap`");
    run->machine = tl_machine_describe(&run->arena);
    run->program = tl_program_describe(&run->arena, NULL);
}

/* A stderr that nobody reads must not keep the program from ending. */
static int write_patiently(const tl_text *text)
{
    enum { PATIENCE_MS = 2000 };
    int status = text->failed ? -ENOMEM : 0;
    for (size_t at = 0; !status && at < text->length; at += PIPE_BUF) {
        if (poll(&(struct pollfd){.fd = STDERR_FILENO, .events = POLLOUT}, 1, PATIENCE_MS) == 0)
            return -EAGAIN;
        status = tl_write_all(STDERR_FILENO, text->bytes + at, TL_MIN(text->length - at, PIPE_BUF));
    }
    return status;
}

static int print(const tl_run *run, tally_error *err)
{
    tl_page page = tl_page_for(STDERR_FILENO);
    if (!run->arena.failed)
        tl_report_text(&page, run, &tl_settings_get()->view);
    int code = run->arena.failed || page.scratch.failed ? ENOMEM : -write_patiently(&page.text);
    tl_page_free(&page);
    if (code == ENOMEM)
        tl_complain("there is not enough memory to report the spans");
    return code ? tl_fail(err, code, "cannot print the spans: %s", tl_strerror(code)) : 0;
}

static void complain_once(const tally_error *failure)
{
    if (!atomic_exchange(&complained, true))
        tl_complain("TALLY_OUT: %s. The table will go to stderr.", failure->message);
}

/* A live snapshot may sit in a shared place for a long time, so it is its owner's alone. */
static int deliver(const tl_run *run, tl_occasion occasion, tally_error *err)
{
    char path[PATH_MAX];
    tally_error failure;
    if (!tl_settings_path(path))
        return print(run, err);
    int status = tl_run_save(run, path, occasion == TL_AT_INTERVAL ? 0600 : 0666, &failure);
    if (!status)
        return 0;
    complain_once(&failure);
    if (occasion != TL_AT_INTERVAL)
        print(run, NULL);
    return tl_fail(err, -status, "%s", failure.message);
}

int tl_output(const char *path, tl_occasion occasion, tally_error *err)
{
    TL_KEEP_ERRNO;
    TL_NO_CANCEL;
    TL_HOLD(&writing);
    if (!path && (muted || finished))
        return 0;
    finished |= occasion >= TL_AT_END;
    if (occasion >= TL_AT_END && tl_registry_epoch().setup)
        tl_registry_probe();
    tl_run run;
    make_run(&run, occasion);
    int status = path ? tl_run_save(&run, path, 0666, err) : deliver(&run, occasion, err);
    tl_run_free(&run);
    return status;
}

void tl_output_with_heap(void (*add_heap)(tl_run *run))
{
    heap_adder = add_heap;
    heap_owner = getpid();
}

bool tl_output_has_heap(void)
{
    return heap_owner == getpid();
}

void tl_output_announce(void)
{
    char path[PATH_MAX];
    if (!tl_variable_get(TL_TALLY_RECORD) || !tl_settings_path(path))
        return;
    TL_KEEP_ERRNO;
    TL_NO_CANCEL;
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd >= 0)
        close(fd);
}

void tl_output_check(void)
{
    char path[PATH_MAX];
    tally_error failure;
    /* A recording's folder is gone once its command has ended. */
    if (tl_variable_get(TL_TALLY_RECORD))
        return;
    if (tl_settings_path(path) && tl_file_check_writable(path, &failure) != 0)
        complain_once(&failure);
}

void tl_output_mute(void)
{
    muted = true;
}

bool tl_output_is_muted(void)
{
    return muted;
}

void tl_output_after_fork(void)
{
    writing = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    finished = false;
}

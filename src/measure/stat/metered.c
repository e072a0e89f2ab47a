#include "measure/stat/metered.h"

#include "core/base/platform.h"
#include "core/base/strings.h"
#include "core/view/units.h"
#include "runtime/meter/from_meter.h"
#include "runtime/meter/meter.h"
#include <math.h>

/* Linux detaches perf events from a process that starts a program with other privileges, or one
 * that it may not read, and says nothing of it. So a second meter counts CPU time and faults by
 * perf, and they are checked against what wait4 gives, which misses no child that was waited for.
 */
#define CHECK_METRICS "task-clock,page-faults:u,cpu-time,user-time,ru_minflt,ru_majflt"
enum { SEEN_NS, SEEN_FAULTS, ALL_NS, USER_NS, MINOR_FAULTS, MAJOR_FAULTS, CHECK_COUNT };

#define DETACHED \
    "Linux stops counting in a program that is setuid, has capabilities or is unreadable"

/* Even in an ordinary command, perf does not see the time before the first exec, or the freeing of
 * each process's memory as it ends, or the faults that the kernel takes in starting a program. */
#define UNSEEN_NS 3e6
#define UNSEEN_NS_PER_FAULT 3e3
#define UNSEEN_SHARE 0.1
#define UNSEEN_FAULTS 50
#define UNSEEN_SHARE_OF_FAULTS 0.2

/* The kernel divides CPU time between user and system by sampling, at ticks up to this long. */
#define LONGEST_TICK_NS 10e6

static bool is_from_perf(const tl_metrics *metrics, const tl_metric *metric)
{
    if (metric->kind == TL_KIND_RATIO)
        return is_from_perf(metrics, &metrics->at[metric->numerator]) ||
               is_from_perf(metrics, &metrics->at[metric->denominator]);
    return metric->active && metric->source == TL_FROM_PERF;
}

/* NULL if there is nothing to check, or no means to. */
static tally_meter *open_check(const tl_metrics *metrics, const tl_meter_options *options)
{
    for (unsigned i = 0; TL_ON_LINUX && i < metrics->shown; i++)
        if (is_from_perf(metrics, &metrics->at[i]))
            return tl_meter_create(CHECK_METRICS, options, NULL);
    return NULL;
}

static void lose_perf_totals(tl_run *run, const tl_metrics *metrics, double share_seen)
{
    const char *why =
        tl_arena_format(&run->arena,
                        "perf events saw only %s of the command's CPU time: " DETACHED
                        "; run tally as the user that it becomes, or use ru_minflt and cpu-time",
                        tl_percent(share_seen).text);
    for (const tl_metric *metric = metrics->at; metric < metrics->at + metrics->shown; metric++) {
        tl_run_metric *described = TL_FIND(&run->metrics, metric->name);
        tl_amount *total = TL_FIND(&run->totals, metric->name);
        if (described && total && is_from_perf(metrics, metric)) {
            total->value = NAN;
            described->missing = why;
        }
    }
}

/* Of several repeats, the first with a gap speaks for all. */
static void warn_of_gap(tl_run *run, const char *seen, const char *all, const char *other_cause)
{
    static const char start[] = "perf events saw";
    TL_EACH(warning, &run->warnings)
        if (tl_starts_with(*warning, start))
            return;
    TL_WARN(run, "%s %s of the command's %s, so their counts may be low. " DETACHED "%s.", start,
            seen, all, other_cause);
}

static void check_against_rusage(tally_meter *check, const tl_metrics *metrics, tl_run *run)
{
    tally_value v[CHECK_COUNT];
    if (tally_meter_read(check, v, CHECK_COUNT) || v[SEEN_NS].quality == TALLY_MISSING)
        return;
    double seen_ns = v[SEEN_NS].real, all_ns = v[ALL_NS].real;
    double faults = v[MINOR_FAULTS].real + v[MAJOR_FAULTS].real;
    double gap_ns = all_ns - seen_ns - UNSEEN_NS - UNSEEN_NS_PER_FAULT * faults;
    bool misses_user_time = seen_ns < (1 - UNSEEN_SHARE) * v[USER_NS].real - 2 * LONGEST_TICK_NS;
    /* No program can run without a fault. */
    if (v[SEEN_FAULTS].real == 0 || (gap_ns > seen_ns && v[USER_NS].real > seen_ns))
        lose_perf_totals(run, metrics, seen_ns / all_ns);
    else if (gap_ns > UNSEEN_SHARE * all_ns || misses_user_time)
        warn_of_gap(run, tl_scaled(seen_ns, "ns").text,
                    tl_arena_format(&run->arena, "%s of CPU time", tl_scaled(all_ns, "ns").text),
                    "");
    else if (faults - v[SEEN_FAULTS].real > UNSEEN_FAULTS + UNSEEN_SHARE_OF_FAULTS * faults)
        warn_of_gap(
            run, tl_in_full(v[SEEN_FAULTS].real, "count").text,
            tl_arena_format(&run->arena, "%s page faults", tl_in_full(faults, "count").text),
            "; or else the kernel took those faults, as when it reads into fresh memory. ru_minflt "
            "has them all");
}

/* macOS forgets a process's counts once it has been waited for. */
static void take_last_look(void *meter)
{
    tally_value values[TALLY_MAX_METRICS];
    tally_meter_read(meter, values, TALLY_MAX_METRICS);
}

int tl_metered_run(tl_child *child, const char *metrics, bool kernel, tl_run *run, tally_error *err)
{
    child->usage = (struct rusage){0};
    int status = tl_child_fork(child, err);
    if (status)
        return status;
    tl_meter_options options = {.kernel = kernel, .child = child->pid, .usage = &child->usage};
    tally_meter *meter = tl_meter_create(metrics, &options, err);
    if (!meter) {
        tl_child_cancel(child);
        return err->code;
    }
    tally_meter *check = open_check(tl_meter_metrics(meter), &options);
    if (TL_ON_DARWIN) {
        child->at_end = take_last_look;
        child->ctx = meter;
    }
    status = tl_child_run(child, err);
    if (TL_ON_DARWIN)
        child->at_end = NULL;
    tally_value values[TALLY_MAX_METRICS];
    tally_meter_read(meter, values, TALLY_MAX_METRICS);
    if (!status)
        tl_run_set_totals(run, tl_meter_metrics(meter), values);
    if (!status && check)
        check_against_rusage(check, tl_meter_metrics(meter), run);
    tally_meter_close(check);
    tally_meter_close(meter);
    return status;
}

void tl_metered_note_our_work(tl_run *run, const char *whose)
{
    TL_EACH(metric, &run->metrics)
        if (metric->scope)
            metric->scope =
                tl_arena_format(&run->arena, "%s, with %s own work", metric->scope, whose);
}

#include "core/view/slice.h"

#include "core/base/format.h"
#include "core/run/sites.h"
#include "core/view/sampled_threads.h"
#include "core/view/text.h"
#include <fnmatch.h>
#include <math.h>

const tl_flag tl_slice_flags[] = {
    TL_FLAG(tl_slice, "from", TEXT, from, "S", "only samples from this far into the recording"),
    TL_FLAG(tl_slice, "to", TEXT, to, "S", "only samples up to then"),
    TL_FLAG(tl_slice, "thread", TEXT, thread, "LIST", "only these threads, as in 'worker*,4242'"),
    TL_FLAG(tl_slice, "process", TEXT, process, "LIST", "only these processes, by name or id"),
    {0},
};

typedef struct slicer {
    tl_arena *arena;
    const tl_slice *slice;
    double from, to; /* in ns */
    bool splits;
    const tl_run_slicing *slicing;
    bool *is_chosen, *has_time; /* for each thread */
} slicer;

static int parse_bound(const char *flag, const char *text, double *ns, tally_error *err)
{
    double seconds = 0;
    if (!text)
        return 0;
    const char *unit = tl_scan_real(text, &seconds);
    bool is_zero = unit && seconds == 0 && (!*unit || !strcmp(unit, "s") || !strcmp(unit, "ms"));
    if (!is_zero && !tl_parse_seconds(text, &seconds))
        return tl_fail(err, EINVAL,
                       "%s takes a time since the recording began, such as 1.5, 200ms or 10m, not "
                       "'%.100s'",
                       flag, text);
    *ns = seconds * 1e9;
    return 0;
}

static bool is_listed(tl_arena *arena, const char *list, const char *name, uint64_t id)
{
    tl_strings items = tl_split(arena, list ? list : "", ",");
    TL_EACH(item, &items) {
        uint64_t number;
        if ((id && tl_parse_u64(*item, &number) && number == id) ||
            (name && (strcmp(*item, name) == 0 || fnmatch(*item, name, 0) == 0)))
            return true;
    }
    return !list;
}

/* Returns how many were chosen. */
static size_t choose_threads(slicer *s)
{
    size_t count = s->slicing->threads.count, chosen = 0;
    s->is_chosen = tl_arena_alloc(s->arena, count + 1, sizeof(bool));
    s->has_time = tl_arena_alloc(s->arena, count + 1, sizeof(bool));
    for (size_t i = 0; s->is_chosen && s->has_time && i < count; i++) {
        const tl_run_sampled_thread *thread = &s->slicing->threads.items[i];
        s->is_chosen[i] = is_listed(s->arena, s->slice->thread, thread->name, thread->tid) &&
                          is_listed(s->arena, s->slice->process, thread->process, thread->pid);
        chosen += s->is_chosen[i];
    }
    return chosen;
}

static double share_in_range(const slicer *s, double bucket)
{
    double start = bucket * s->slicing->interval;
    double end = fmin(start + s->slicing->interval, s->slicing->duration);
    if (!(end > start))
        return start >= s->from && start < s->to;
    return fmax(fmin(end, s->to) - fmax(start, s->from), 0) / (end - start);
}

/* Appends what is kept of a site: one site, or one for each thread. */
static void cut_site(const slicer *s, const tl_run_site *whole, tl_run_sites *kept)
{
    size_t first = kept->count, latest = SIZE_MAX;
    TL_EACH_SLICE(slice, whole) {
        size_t thread = tl_slice_thread(s->slicing, slice);
        double time = round(slice[TL_SLICE_TIME] * share_in_range(s, slice[TL_SLICE_BUCKET]));
        if (!s->is_chosen[thread] || !(time > 0))
            continue;
        if (kept->count == first || (s->splits && thread != latest)) {
            tl_run_site part = *whole;
            part.time = 0;
            part.slices = (tl_reals){0};
            if (s->splits)
                part.thread = tl_sampled_thread_title(s->arena, &s->slicing->threads.items[thread]);
            TL_APPEND(s->arena, kept, part);
        }
        if (s->arena->failed)
            return;
        tl_run_site *part = &kept->items[kept->count - 1];
        part->time += time;
        part->samples = (uint64_t)ceil(fmin(part->time / fabs(whole->time), 1) *
                                       fmin((double)whole->samples, 0x1p62));
        for (size_t i = 0; i < TL_SLICE_SIZE; i++)
            TL_APPEND(s->arena, &part->slices, i == TL_SLICE_TIME ? time : slice[i]);
        s->has_time[latest = thread] = true;
    }
}

static void count_threads(const slicer *s, tl_run_cpu *profile)
{
    tl_index processes = {.arena = s->arena};
    profile->threads = 0;
    for (size_t i = 0; i < s->slicing->threads.count; i++) {
        const tl_run_sampled_thread *thread = &s->slicing->threads.items[i];
        profile->threads += s->has_time[i] ? thread->ended + (thread->tid != 0) : 0;
        if (s->has_time[i] && thread->pid)
            tl_index_of(&processes, "", thread->pid);
    }
    profile->processes = processes.keys.count;
}

static void note_scope(const slicer *s, tl_run_cpu *profile)
{
    const char *parts[] = {
        s->slice->thread ? tl_arena_format(s->arena, "thread %s", s->slice->thread) : NULL,
        s->slice->process ? tl_arena_format(s->arena, "process %s", s->slice->process) : NULL,
        s->slice->from || s->slice->to
            ? tl_arena_format(s->arena, "from %s to %s", tl_scaled(s->from, "ns").text,
                              tl_scaled(fmin(s->to, s->slicing->duration), "ns").text)
            : NULL};
    for (size_t i = 0; i < TL_COUNT(parts); i++)
        if (parts[i])
            profile->scope = tl_joined(s->arena, profile->scope, ", ", parts[i]);
}

static void cut_profile(const slicer *s, tl_run_cpu *profile)
{
    tl_run_sites kept = {0};
    TL_EACH(site, &profile->stacks)
        cut_site(s, site, &kept);
    tl_sites_settle(&kept);
    profile->stacks = kept;
    profile->time = 0;
    profile->samples = 0;
    TL_EACH(site, &kept) {
        profile->time += site->time;
        profile->samples += site->samples;
    }
    count_threads(s, profile);
    note_scope(s, profile);
}

static bool can_slice(const tl_run_cpu *profile)
{
    return profile && profile->slicing;
}

static int check_range(const slicer *s, double duration, tally_error *err)
{
    if (s->from >= s->to)
        return tl_fail(err, EINVAL, "--from must be earlier than --to");
    if (s->from >= duration)
        return tl_fail(err, EINVAL, "the recording lasted only %s; lower --from",
                       tl_scaled(duration, "ns").text);
    return 0;
}

int tl_run_slice(tl_run *run, const tl_slice *slice, bool splits, tally_error *err)
{
    tl_run_cpu *profiles[] = {can_slice(run->stacks.cpu) ? run->stacks.cpu : NULL,
                              can_slice(run->stacks.wall) ? run->stacks.wall : NULL};
    slicer s = {&run->arena, slice, .to = INFINITY, .splits = splits};
    if (parse_bound("--from", slice->from, &s.from, err) ||
        parse_bound("--to", slice->to, &s.to, err))
        return -EINVAL;
    if (!profiles[0] && !profiles[1])
        return tl_fail(err, EINVAL,
                       "this run has no stacks by thread and time; they come from `tally record` "
                       "with --wall, or with --cpu where it samples from outside, and a merge "
                       "drops them");
    size_t chosen = 0;
    for (size_t i = 0; i < TL_COUNT(profiles); i++) {
        if (!profiles[i])
            continue;
        s.slicing = profiles[i]->slicing;
        if (check_range(&s, s.slicing->duration, err))
            return -EINVAL;
        chosen += choose_threads(&s);
        if (!run->arena.failed)
            cut_profile(&s, profiles[i]);
    }
    if (run->arena.failed)
        return tl_no_memory(err);
    if (!chosen && (slice->thread || slice->process))
        return tl_fail(err, EINVAL, "no thread matches; `tally report RUN --threads` lists them");
    tl_run whole = *run;
    tl_run_init(run);
    run->arena = whole.arena;
    run->label = whole.label;
    run->machine = whole.machine;
    run->program = whole.program;
    run->warnings = whole.warnings;
    run->stacks.cpu = profiles[0];
    run->stacks.wall = profiles[1];
    return 0;
}

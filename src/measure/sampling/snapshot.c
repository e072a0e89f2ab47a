#include "measure/sampling/snapshot.h"

#include "core/base/sort.h"
#include "core/run/sites.h"
#include "core/view/units.h"
#include "measure/sampling/blocking.h"

/* An idle thread lives for much of the recording, hardly runs, and spends its time in one wait.
 * Waiting for a processor says nothing of that, and is left out. */
#define IDLE_LEAST_LIFE 0.5
#define IDLE_MOST_RUNNING 0.01
#define IDLE_LEAST_IN_WAIT 0.9

/* A gap that is smaller than this is not worth a warning. */
#define NOTABLE_SHARE 0.1
#define NOTABLE_NS 50e6

void tl_sampled_take(tl_sampled *sampled, const tl_tracker *tracker)
{
    const tl_store *store = &tracker->accounting.store;
    *sampled = (tl_sampled){.images = tracker->images.all,
                            .node_count = store->nodes.count,
                            .cell_count = store->cells.count,
                            .period = tracker->accounting.period,
                            .interval = tl_store_bucket_ns(store),
                            .duration = TL_MAX(tracker->accounting.settled,
                                               store->last_bucket * tl_store_bucket_ns(store) + 1),
                            .cpu_time = tl_store_cpu_time(store),
                            .threads = tracker->thread_total,
                            .processes = tracker->process_total,
                            .sharers = store->sharers,
                            .sees_kernel = tracker->sees_kernel,
                            .has_waits = tracker->accounting.has_waits,
                            .lacks_images = tracker->images.overflowed,
                            .gaps = tracker->gaps};
    tl_arena *arena = &sampled->arena;
    sampled->nodes =
        tl_arena_dup(arena, store->nodes.items, store->nodes.count, sizeof(tl_stack_node));
    sampled->cells =
        tl_arena_dup(arena, store->cells.items, store->cells.count, sizeof(tl_store_cell));
    sampled->rows = tl_arena_dup(arena, store->rows, TL_MOST_ROWS, sizeof(tl_thread_row));
    arena->failed |= store->failed;
}

static bool is_running(unsigned kind)
{
    return kind < TL_RUNNABLE;
}

static bool belongs(const tl_store_cell *cell, bool to_wall)
{
    unsigned kind = cell->activity.kind;
    return to_wall ? kind != TL_REST_OF_CPU_TIME
                   : kind == TL_RUNNING || kind == TL_REST_OF_CPU_TIME;
}

static uint64_t key_of(tl_activity activity, unsigned more)
{
    return (uint64_t)activity.stack << 32 | (uint64_t)activity.kind << 16 | more;
}

/* For each row, the wait in which its thread idles, or zeros. The first thread is never idle: what
 * it waits for is what the program waits for. */
static tl_activity *find_idle_waits(tl_sampled *sampled)
{
    tl_arena *arena = &sampled->arena;
    tl_activity *waits = tl_arena_alloc(arena, TL_MOST_ROWS, sizeof *waits);
    struct {
        double all, running, longest;
    } *times = tl_arena_alloc(arena, TL_MOST_ROWS, sizeof *times);
    tl_index index = {.arena = arena};
    tl_reals sums = {0};
    for (size_t i = 0; waits && times && i < sampled->cell_count; i++) {
        const tl_store_cell *cell = &sampled->cells[i];
        double *sum = TL_INDEXED(&index, &sums, "", key_of(cell->activity, cell->row));
        if (!sum || !belongs(cell, true) || cell->activity.kind == TL_RUNNABLE)
            continue;
        *sum += (double)cell->time;
        times[cell->row].all += (double)cell->time;
        times[cell->row].running += is_running(cell->activity.kind) ? (double)cell->time : 0;
        if (*sum > times[cell->row].longest) {
            times[cell->row].longest = *sum;
            waits[cell->row] = cell->activity;
        }
    }
    for (size_t row = 0; waits && times && row < TL_MOST_ROWS; row++) {
        double all = times[row].all;
        if (row <= TL_FIRST_THREAD_ROW || all < IDLE_LEAST_LIFE * (double)sampled->duration ||
            times[row].running > IDLE_MOST_RUNNING * all ||
            times[row].longest < IDLE_LEAST_IN_WAIT * all || waits[row].kind < TL_BLOCKED ||
            !tl_blocking_may_be_idle(waits[row].kind - TL_BLOCKED))
            waits[row] = (tl_activity){0};
    }
    return waits;
}

typedef struct profile_builder {
    tl_sampled *sampled;
    tl_naming *naming;
    tl_run_cpu *profile;
    const tl_activity *idle_waits; /* NULL for the CPU profile */
    size_t *thread_of_row;         /* plus one, once it has been listed */
} profile_builder;

static double thread_number(profile_builder *b, unsigned number)
{
    tl_arena *arena = &b->naming->run->arena;
    const tl_thread_row *row = &b->sampled->rows[number];
    if (!b->thread_of_row[number]) {
        tl_run_sampled_thread thread = {"other threads", .ended = b->sampled->sharers};
        if (number != TL_SHARED_ROW)
            thread = (tl_run_sampled_thread){tl_arena_copy(arena, row->name),
                                             tl_arena_copy(arena, row->process), (uint64_t)row->tid,
                                             .pid = (uint64_t)row->pid};
        TL_APPEND(arena, &b->profile->slicing->threads, thread);
        b->thread_of_row[number] = b->profile->slicing->threads.count;
    }
    return (double)b->thread_of_row[number] - 1;
}

static void describe(profile_builder *b, tl_activity activity, bool is_idle, tl_run_site *site)
{
    tl_shape_clear(&tl_site_shape, site);
    site->time = 0;
    site->idle = is_idle;
    if (!is_running(activity.kind))
        site->state = activity.kind == TL_RUNNABLE ? TL_STATE_RUNNABLE : TL_STATE_BLOCKED;
    if (activity.kind > TL_BLOCKED)
        site->call = tl_blocking_name(&b->naming->run->arena, activity.kind - TL_BLOCKED);
    tl_naming_describe(b->naming, activity.stack, site);
}

static void add_slice(tl_arena *arena, tl_reals *slices, const double slice[TL_SLICE_SIZE])
{
    for (size_t i = 0; i < TL_SLICE_SIZE; i++)
        TL_APPEND(arena, slices, slice[i]);
}

/* One site for each activity. Many of them come to have the same names. */
static tl_run_sites list_sites(profile_builder *b)
{
    tl_arena *scratch = &b->sampled->arena;
    tl_index index = {.arena = scratch};
    tl_run_sites sites = {0};
    for (size_t i = 0; i < b->sampled->cell_count; i++) {
        const tl_store_cell *cell = &b->sampled->cells[i];
        if (!belongs(cell, b->idle_waits))
            continue;
        bool is_idle =
            b->idle_waits && key_of(b->idle_waits[cell->row], 0) == key_of(cell->activity, 0);
        size_t known = sites.count;
        tl_run_site *site = TL_INDEXED(&index, &sites, "", key_of(cell->activity, is_idle));
        if (!site)
            break;
        if (sites.count > known)
            describe(b, cell->activity, is_idle, site);
        site->time += (double)cell->time;
        site->samples += cell->samples;
        const double slice[] = {thread_number(b, cell->row), cell->bucket, (double)cell->time};
        add_slice(scratch, &site->slices, slice);
    }
    return sites;
}

static int by_thread_and_bucket(const void *left, const void *right, TL_UNUSED const void *context)
{
    const double *a = left, *b = right;
    int order = TL_ORDER(a[TL_SLICE_THREAD], b[TL_SLICE_THREAD]);
    return order ? order : TL_ORDER(a[TL_SLICE_BUCKET], b[TL_SLICE_BUCKET]);
}

static tl_reals joined_slices(tl_arena *arena, tl_arena *scratch, const tl_reals *all)
{
    tl_reals joined = {0};
    tl_merge_sort(scratch, all->items, all->count / TL_SLICE_SIZE, TL_SLICE_SIZE * sizeof(double),
                  by_thread_and_bucket, NULL);
    for (size_t at = 0; at + TL_SLICE_SIZE <= all->count && !arena->failed; at += TL_SLICE_SIZE) {
        const double *slice = all->items + at;
        if (at && !by_thread_and_bucket(slice - TL_SLICE_SIZE, slice, NULL))
            joined.items[joined.count - TL_SLICE_SIZE + TL_SLICE_TIME] += slice[TL_SLICE_TIME];
        else
            add_slice(arena, &joined, slice);
    }
    return joined;
}

static int by_identity(const void *left, const void *right, TL_UNUSED const void *context)
{
    return tl_site_compare(left, right);
}

static void add_sites(profile_builder *b)
{
    tl_arena *arena = &b->naming->run->arena, *scratch = &b->sampled->arena;
    tl_run_sites sites = list_sites(b);
    TL_SORT(scratch, &sites, by_identity);
    for (size_t first = 0, end = 1; first < sites.count; first = end++) {
        tl_run_site sum = sites.items[first];
        for (; end < sites.count && !tl_site_compare(&sum, &sites.items[end]); end++) {
            const tl_run_site *same = &sites.items[end];
            sum.time += same->time;
            sum.samples += same->samples;
            sum.recursive |= same->recursive;
            TL_EACH(number, &same->slices)
                TL_APPEND(scratch, &sum.slices, *number);
        }
        sum.slices = joined_slices(arena, scratch, &sum.slices);
        b->profile->time += sum.time;
        b->profile->samples += sum.samples;
        TL_APPEND(arena, &b->profile->stacks, sum);
    }
    tl_sites_settle(&b->profile->stacks);
}

static tl_run_cpu *make_profile(tl_sampled *sampled, tl_naming *naming, bool is_wall)
{
    tl_arena *arena = &naming->run->arena;
    tl_run_cpu *profile = tl_shape_new(&tl_cpu_shape, arena);
    tl_run_slicing *slicing = tl_arena_alloc(arena, 1, sizeof *slicing);
    profile_builder b = {sampled, naming, profile, is_wall ? find_idle_waits(sampled) : NULL,
                         tl_arena_alloc(&sampled->arena, TL_MOST_ROWS, sizeof(size_t))};
    if (!profile || !slicing || sampled->arena.failed)
        return NULL;
    slicing->interval = (double)sampled->interval;
    slicing->duration = (double)sampled->duration;
    profile->slicing = slicing;
    profile->source = is_wall ? "cpu-clock and context switches" : "cpu-clock";
    profile->scope = sampled->sees_kernel ? "user space and kernel" : "stacks in user space";
    profile->period = (double)sampled->period;
    profile->threads = sampled->threads;
    profile->processes = sampled->processes;
    profile->time = 0;
    add_sites(&b);
    return profile;
}

/* The share of the running time whose innermost frame is this, or 0 if it is too little to note. */
static double notable_share(const tl_run_cpu *profile, const char *function)
{
    double part = 0, whole = 0;
    TL_EACH(site, &profile->stacks) {
        if (site->state)
            continue;
        whole += site->time;
        if (site->frames.count && strcmp(site->frames.items->function, function) == 0)
            part += site->time;
    }
    return part > NOTABLE_NS && part > NOTABLE_SHARE * whole ? part / whole : 0;
}

static void warn_of_unplaced_time(const tl_sampled *sampled, const tl_naming *naming,
                                  const tl_run_cpu *profile, tl_run *run)
{
    double share = notable_share(profile, TL_KERNEL_MODULE);
    if (share > 0 && !sampled->sees_kernel)
        TL_WARN(run,
                "%s of the CPU time was in the kernel, where this user may not sample. To see what "
                "calls it, run as root, or after `sudo sysctl kernel.perf_event_paranoid=1`. "
                "For a command that tally starts, --cpu --cpu-timer shows it without either",
                tl_percent(share).text);
    share = notable_share(profile, TL_NOT_SAMPLED);
    if (share > 0 && !sampled->gaps.lost_samples && !sampled->gaps.privileged)
        TL_WARN(run,
                "%s of the CPU time was not sampled: it went on threads that ended within a few "
                "samples (raise --hz), or on the ends of processes",
                tl_percent(share).text);
    if (naming->lacks_perf_map && notable_share(profile, "[generated code]") > 0)
        TL_WARN(run, "generated code has no names; have the runtime write /tmp/perf-PID.map, as "
                     "`node --perf-basic-prof` does");
}

static void warn_of_gaps(const tl_sampled *sampled, tl_run *run)
{
    const tl_sampling_gaps *gaps = &sampled->gaps;
    if (gaps->lost_samples)
        TL_WARN(run, "tally fell behind and lost samples, whose time is in " TL_NOT_SAMPLED
                     "; lower --hz, or raise ulimit -l");
    if (gaps->lost_records)
        TL_WARN(run,
                "tally fell behind and lost %llu records of switches and new threads, so some time "
                "may be misplaced; raise ulimit -l, or give tally a free processor",
                (unsigned long long)gaps->lost_records);
    if (gaps->refused_threads)
        TL_WARN(run,
                "the waits of %llu thread%s have no stacks, because reading those takes the right "
                "to trace; run as root, or after `sudo sysctl kernel.yama.ptrace_scope=0`",
                (unsigned long long)gaps->refused_threads, gaps->refused_threads == 1 ? "" : "s");
    if (gaps->privileged)
        TL_WARN(run, "the stacks leave out %llu of the processes, because " TL_DETACHED_BY_LINUX,
                (unsigned long long)gaps->privileged);
    if (sampled->lacks_images)
        TL_WARN(run, "there were too many programs and libraries to keep open, so the later ones "
                     "are [unknown code]; record for less time, or raise ulimit -n");
}

void tl_sampled_add_to_run(tl_sampled *sampled, tl_namer *namer, bool wants_cpu, tl_run *run)
{
    tl_naming naming = {namer, run, &sampled->arena, .images = sampled->images};
    if (!sampled->arena.failed)
        tl_naming_prepare(&naming, sampled->nodes, sampled->node_count);
    if (wants_cpu && !sampled->arena.failed)
        run->stacks.cpu = make_profile(sampled, &naming, false);
    if (sampled->has_waits && !sampled->arena.failed)
        run->stacks.wall = make_profile(sampled, &naming, true);
    const tl_run_cpu *profile = wants_cpu ? run->stacks.cpu : run->stacks.wall;
    if (profile)
        warn_of_unplaced_time(sampled, &naming, profile, run);
    warn_of_gaps(sampled, run);
    tl_namer_warn(namer, &run->arena, &run->warnings);
    run->arena.failed |= sampled->arena.failed || namer->arena->failed;
    tl_arena_free(&sampled->arena);
}

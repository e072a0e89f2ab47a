#include "measure/record/census.h"

#include "core/base/sort.h"
#include "core/view/units.h"
#include "measure/record/target.h"
#include <stdlib.h>

enum {
    MOST_NAMED = 5,
    /* Where no program can be named, less CPU time than this is not worth a warning. */
    LEAST_GAP_NS = 5000000,
    /* Daemons fork and end at once by a route that no hook sees, as a raw exec would look. */
    LEAST_RAW_EXEC_NS = 20000000,
    /* How long to wait for a parent's word of a child that has gone. */
    PATIENCE_NS = 1000000000,
};

static const char *keep_text(tl_census *census, const char *text)
{
    census->texts.arena = census->arena;
    return tl_index_intern(&census->texts, text);
}

void tl_census_add_start(tl_census *census, const tl_start_entry *start)
{
    if (start->pid && tl_entry_text(&start->entry, start->path))
        TL_APPEND(census->arena, &census->events,
                  {start->pid, start->time, TL_PROGRAM_STARTED,
                   .path = keep_text(census, start->path),
                   .obstacle = start->obstacle % TL_OBSTACLES, .failed = start->failed});
}

void tl_census_add_end(tl_census *census, const tl_end_entry *end, uint64_t parent)
{
    TL_APPEND(census->arena, &census->events,
              {end->pid, end->time, TL_PROCESS_REAPED, .cpu_time = end->cpu_time, .parent = parent,
               .signalled = end->signalled});
}

static void add_journal(tl_census *census, const tl_journal_head *head,
                        const tl_process_entry *process)
{
    tl_journal_view journal = tl_copy_view(head);
    if (head->pid == census->root && process->checks_leaks)
        census->childrens_time = 0;
    census->has_namespaces |= process->parent_unseen != 0;
    char call[sizeof process->forbidden_call + 1] = "";
    memcpy(call, process->forbidden_call, sizeof process->forbidden_call);
    if (*call)
        census->forbidden_call = keep_text(census, call);
    TL_APPEND(census->arena, &census->events,
              {head->pid, head->started, TL_JOURNAL_BEGUN, .forked = head->forked,
               .preloaded = process->preloaded, .has_run = process->run,
               .exited = process->exited});
    TL_EACH_ENTRY(tl_start_entry, start, journal, TL_ENTRY_START)
        tl_census_add_start(census, start);
    TL_EACH_ENTRY(tl_end_entry, end, journal, TL_ENTRY_END)
        tl_census_add_end(census, end, head->pid);
}

static int by_pid_and_time(const void *left, const void *right)
{
    const tl_census_event *a = left, *b = right;
    return a->pid != b->pid ? TL_ORDER(a->pid, b->pid) : TL_ORDER(a->time, b->time);
}

void tl_census_take(tl_census *census, const tl_journal_set *set)
{
    TL_EACH(copy, &set->copies)
        if (copy->process)
            add_journal(census, copy->head, copy->process);
    if (!census->is_running)
        TL_APPEND(census->arena, &census->events,
                  {census->root, census->ended, TL_PROCESS_REAPED, .cpu_time = census->cpu_time});
    if (census->events.count)
        qsort(census->events.items, census->events.count, sizeof *census->events.items,
              by_pid_and_time);
}

/* The place of the first event that comes after this pid and time. */
static size_t place_after(const tl_census *census, uint64_t pid, uint64_t time)
{
    const tl_census_event key = {.pid = pid, .time = time};
    size_t low = 0;
    for (size_t high = census->events.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (by_pid_and_time(&census->events.items[middle], &key) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static const tl_census_event *event_of(const tl_census *census, uint64_t pid, size_t place)
{
    const tl_census_event *event =
        place < census->events.count ? &census->events.items[place] : NULL;
    return event && event->pid == pid ? event : NULL;
}

const tl_census_event *tl_census_journal(const tl_census *census, uint64_t pid, uint64_t time)
{
    const tl_census_event *event;
    for (size_t i = place_after(census, pid, time); (event = event_of(census, pid, --i));)
        if (event->kind == TL_JOURNAL_BEGUN)
            break;
    return event;
}

/* A pid from a namespace that the command made is a small number, and here another process's. */
static bool is_alive(const tl_census *census, uint64_t pid)
{
    return (!census->has_namespaces || pid > census->root) && tl_recorded_pid_is_alive(pid);
}

uint64_t tl_census_end_of(const tl_census *census, const tl_journal_head *head)
{
    const tl_census_event *own = tl_census_journal(census, head->pid, head->started), *next;
    for (size_t i = place_after(census, head->pid, head->started);
         (next = event_of(census, head->pid, i)); i++)
        if (!next->failed)
            break;
    if (!next && is_alive(census, head->pid))
        return census->ended;
    /* A process that did not end by exiting has the stamp of a child of its vfork, if any. */
    bool exited = !next || (next->kind == TL_PROCESS_REAPED && !next->signalled && next->parent);
    if (exited && own && own->exited)
        return own->exited;
    return next ? next->time : 0;
}

bool tl_census_is_sequel(const tl_census *census, const tl_journal_head *head)
{
    const tl_census_event *event;
    bool started = false;
    for (size_t i = place_after(census, head->pid, head->started);
         !head->forked && (event = event_of(census, head->pid, --i));) {
        if (event->kind == TL_PROCESS_REAPED)
            break;
        if (event->kind == TL_JOURNAL_BEGUN && started)
            return true;
        started |= event->kind == TL_PROGRAM_STARTED;
    }
    return false;
}

typedef struct gap_search {
    const tl_census *census;
    tl_census_gaps found;
} gap_search;

static const char *explain(tl_arena *arena, const tl_census_event *start)
{
    static const char *const obstacles[TL_OBSTACLES] = {
        [TL_VARIABLES_REMOVED] = "was started without LD_PRELOAD and the TALLY_ variables; pass "
                                 "them on, or record it by itself",
        [TL_LIBRARIES_UNREACHABLE] =
            "was started after chroot or a change of user, and could not read tally's libraries; "
            "install tally where it can",
        [TL_FOLDER_UNREACHABLE] = "was started after chroot or a change of user, and could not "
                                  "reach TMPDIR; set that to a folder that it can",
        [TL_FILE_SIZE_LIMITED] = "was started with ulimit -f under 64 KiB; raise that",
        [TL_CALLS_FORBIDDEN] = "was started under a seccomp filter that forbids calls that "
                               "recording needs; record it with the filter off",
    };
    if (start->obstacle)
        return tl_arena_format(arena, "%s %s", start->path, obstacles[start->obstacle]);
    return tl_target_fault(arena, start->path);
}

static tl_census_gap *gap_of(gap_search *search, const tl_census_event *start)
{
    size_t known = search->found.programs.count;
    tl_census_gap *gap = TL_INDEXED(&search->found.by_program, &search->found.programs, start->path,
                                    start->obstacle);
    if (gap && search->found.programs.count > known)
        gap->why = explain(search->found.by_program.arena, start);
    return gap;
}

/* What is known so far of the process that has a pid. */
typedef struct process_history {
    const tl_census_event *journal; /* its latest */
    const tl_census_event *start;   /* its latest program, until that begins a journal */
    bool tried_exec;
} process_history;

static void close_history(gap_search *search, const process_history *history,
                          const tl_census_event *reaping)
{
    const tl_census_event *journal = history->journal;
    tl_census_gap *gap = history->start ? gap_of(search, history->start) : NULL;
    if (gap && gap->why) {
        gap->cpu_time += reaping ? reaping->cpu_time : 0;
        return;
    }
    if (!reaping) {
        search->found.unreaped += journal != NULL;
        search->found.outliving += journal && is_alive(search->census, journal->pid);
        return;
    }
    /* In a pid namespace of its own, a child's journal has another pid than its parent saw. */
    bool left_nothing = history->start ? !reaping->signalled : !journal && !history->tried_exec;
    bool raw_exec = !history->start && journal && journal->forked && !journal->exited &&
                    !reaping->signalled && reaping->cpu_time >= LEAST_RAW_EXEC_NS;
    if (reaping->parent && ((left_nothing && !search->census->has_namespaces) || raw_exec))
        search->found.nameless.cpu_time += reaping->cpu_time;
}

static void follow_event(gap_search *search, process_history *history, const tl_census_event *event)
{
    if (event->kind == TL_PROCESS_REAPED) {
        close_history(search, history, event);
        search->found.reaped_by_root += event->parent == search->census->root ? event->cpu_time : 0;
        *history = (process_history){0};
    } else if (event->kind == TL_JOURNAL_BEGUN) {
        history->journal = event;
        history->start = event->preloaded ? NULL : history->start;
    } else if (event->failed) {
        history->tried_exec = true;
    } else {
        tl_census_gap *gap = gap_of(search, event);
        if (gap)
            gap->count++;
        history->start = event;
    }
}

/* A command that makes its own system calls, as Go programs do, starts and waits for children
 * unseen. If none of those was recorded, the kernel's total for them is a gap. */
static void check_roots_children(gap_search *search)
{
    const tl_census *census = search->census;
    if (!search->found.unreaped && tl_census_journal(census, census->root, UINT64_MAX) &&
        census->childrens_time > search->found.reaped_by_root) {
        TL_EACH(gap, &search->found.programs)
            if (gap->why) /* which may be where the time went */
                return;
        search->found.nameless.cpu_time += census->childrens_time - search->found.reaped_by_root;
    }
}

static const char *size_of(const tl_census *census, tl_arena *arena, const tl_census_gap *gap)
{
    const char *times =
        gap->count > 1 ? tl_arena_format(arena, " %llu times", (unsigned long long)gap->count) : "";
    if (!gap->cpu_time)
        return times;
    if (census->is_running)
        return tl_arena_format(arena, "%s (up to %s of CPU time)", times,
                               tl_scaled((double)gap->cpu_time, "ns").text);
    return tl_arena_format(arena, "%s (up to %s of CPU time, of %s in all)", times,
                           tl_scaled((double)gap->cpu_time, "ns").text,
                           tl_scaled((double)TL_MAX(census->cpu_time, gap->cpu_time), "ns").text);
}

static int by_size(const void *left, const void *right, TL_UNUSED const void *context)
{
    return TL_ORDER(((const tl_census_gap *)right)->cpu_time,
                    ((const tl_census_gap *)left)->cpu_time);
}

static void warn_of_gaps(gap_search *search, tl_run *run)
{
    tl_arena *arena = &run->arena;
    size_t named = 0;
    TL_SORT(arena, &search->found.programs, by_size);
    TL_EACH(gap, &search->found.programs)
        if (gap->why && named++ < MOST_NAMED)
            TL_WARN(run, "the figures may leave out a program that the command ran%s: %s",
                    size_of(search->census, arena, gap), gap->why);
    if (named > MOST_NAMED)
        TL_WARN(run, "the figures may leave out %zu more such programs", named - MOST_NAMED);
    if (search->found.nameless.cpu_time >= LEAST_GAP_NS)
        TL_WARN(run,
                "the figures leave out child processes that left no record%s; "
                "they were probably static programs, or started by raw system "
                "calls without our variables; record them by themselves",
                size_of(search->census, arena, &search->found.nameless));
}

/* Follows the events of the pid that has event number `first`, and returns the number after its
 * last. */
static size_t follow_pid(gap_search *search, size_t first)
{
    process_history history = {0};
    uint64_t pid = search->census->events.items[first].pid;
    for (const tl_census_event *event; (event = event_of(search->census, pid, first)); first++)
        follow_event(search, &history, event);
    close_history(search, &history, NULL);
    return first;
}

static bool is_over(const tl_census *census, const tl_census_event *last, const tl_index *remaining)
{
    if (last->pid == census->root || tl_index_find(remaining, "", last->pid) >= 0)
        return false;
    return last->kind == TL_PROCESS_REAPED ||
           (last->time + PATIENCE_NS < census->ended && !tl_recorded_pid_is_alive(last->pid));
}

void tl_census_settle(tl_census *census, const tl_index *remaining)
{
    gap_search search = {census, census->settled};
    search.found.by_program.arena = census->arena;
    tl_census_event *events = census->events.items;
    size_t kept = 0;
    for (size_t first = 0, end = 0; first < census->events.count; first = end) {
        while (event_of(census, events[first].pid, end))
            end++;
        if (is_over(census, &events[end - 1], remaining)) {
            follow_pid(&search, first);
        } else {
            memmove(&events[kept], &events[first], (end - first) * sizeof *events);
            kept += end - first;
        }
    }
    census->events.count = kept;
    census->settled = search.found;
}

static tl_census_gaps copy_gaps(tl_arena *arena, const tl_census_gaps *gaps)
{
    tl_census_gaps copy = {{.arena = arena},
                           .nameless = gaps->nameless,
                           .unreaped = gaps->unreaped,
                           .reaped_by_root = gaps->reaped_by_root};
    for (size_t i = 0; i < gaps->programs.count; i++) {
        const tl_index_key *key = &gaps->by_program.keys.items[i];
        tl_census_gap *gap = TL_INDEXED(&copy.by_program, &copy.programs, key->text, key->number);
        if (gap)
            *gap = gaps->programs.items[i];
    }
    return copy;
}

void tl_census_inherit(tl_census *census, const tl_census *earlier)
{
    TL_EACH(event, &earlier->events)
        TL_APPEND(census->arena, &census->events, *event);
    census->has_namespaces |= earlier->has_namespaces;
    census->forbidden_call = earlier->forbidden_call;
    census->settled = earlier->settled;
}

void tl_census_warn(const tl_census *census, bool preloaded, tl_run *run)
{
    gap_search search = {census, copy_gaps(census->arena, &census->settled)};
    for (size_t i = 0; i < census->events.count;)
        i = follow_pid(&search, i);
    if (preloaded) {
        check_roots_children(&search);
        warn_of_gaps(&search, run);
    }
    if (census->forbidden_call)
        TL_WARN(run,
                "a process set a seccomp filter that forbids %s, so its stacks, locks and samples "
                "from then on may be incomplete; allow that call, or record it with the filter off",
                census->forbidden_call);
    if (search.found.outliving && !census->is_running)
        TL_WARN(run,
                "%llu of the command's processes outlived it, and are recorded "
                "only up to its end",
                (unsigned long long)search.found.outliving);
}

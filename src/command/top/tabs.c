/* Which panels each tab has, and their columns. */
#include "command/top/panel.h"

enum { SPANS, MEMORY, FLOW, THREADS, CPU, WAITS };

const char *const tl_tab_names[TL_TABS] = {"Spans", "Memory", "Flow", "Threads", "CPU", "Waits"};

/* clang-format off */
static const struct {
    size_t tab;
    tl_panel_layout layout;
} panels[] = {
    {SPANS, {"span", "span", {
        {"busy", "time", TL_SHARE_OF_TIME}, {"calls/s", "calls", TL_PER_SECOND},
        {"p50", "time", TL_STAT_P50}, {"p99", "time", TL_STAT_P99},
        {"self", "time", TL_STAT_SELF | TL_SHARE_OF_TIME}, {"locked", "lock-wait", TL_SHARE_OF_TIME},
        {"calls", "calls", 0}, {"total", "time", 0}}}},
    {MEMORY, {"process", "process", {{"now", "rss", 0}, {"peak", "peak-rss", 0}}}},
    {MEMORY, {"span", "allocating span", {
        {"bytes/s", "alloc-bytes", TL_PER_SECOND}, {"allocs/s", "allocs", TL_PER_SECOND},
        {"bytes", "alloc-bytes", 0}, {"allocs", "allocs", 0}, {"peak", "peak-bytes", 0}}}},
    {MEMORY, {"heap", "heap", {
        {"live", "live-bytes", 0}, {"growth", "growth-bytes", 0},
        {"bytes/s", "alloc-bytes", TL_PER_SECOND}, {"allocs/s", "allocs", TL_PER_SECOND},
        {"peak", "peak-bytes", 0}}}},
    {MEMORY, {"growing-site", "growing site", {
        {"growth", "growth-bytes", 0}, {"a minute", "growth-rate", 0}}}},
    {MEMORY, {"site", "allocation site", {
        {"bytes", "alloc-bytes", 0}, {"live", "live-bytes", 0},
        {"allocs/s", "allocs", TL_PER_SECOND}, {"allocs", "allocs", 0},
        {"at peak", "peak-bytes", 0}, {"leaked", "leaked-bytes", 0}}}},
    {FLOW, {"queue", "queue", {
        {"depth", "depth", 0}, {"in/s", "sent", TL_PER_SECOND},
        {"out/s", "received", TL_PER_SECOND | TL_UNLESS_ZERO}, {"wait p50", "wait", TL_STAT_P50},
        {"p99", "wait", TL_STAT_P99}, {"blocked", "blocked", TL_SHARE_OF_TIME},
        {"bytes/s", "bytes", TL_PER_SECOND}, {"dropped", "dropped", TL_UNLESS_ZERO}}}},
    {FLOW, {"lock", "lock", {
        {"waiting", "wait", TL_SHARE_OF_TIME}, {"taken/s", "acquired", TL_PER_SECOND},
        {"waits/s", "contended", TL_PER_SECOND}, {"wait p50", "wait", TL_STAT_P50},
        {"p99", "wait", TL_STAT_P99}, {"held", "hold", TL_SHARE_OF_TIME},
        {"hold p99", "hold", TL_STAT_P99}}}},
    {FLOW, {"task", "task", {
        {"open", "open", 0}, {"done/s", "done", TL_PER_SECOND},
        {"resumes/s", "resumes", TL_PER_SECOND}, {"life p50", "latency", TL_STAT_P50},
        {"p99", "latency", TL_STAT_P99}, {"run p50", "running", TL_STAT_P50},
        {"cancelled", "cancelled", 0}}}},
    {FLOW, {"gauge", "gauge", {
        {"value", "value", TL_AS_GIVEN}, {"sets/s", "updates", TL_PER_SECOND},
        {"min", "lowest", TL_AS_GIVEN}, {"max", "highest", TL_AS_GIVEN}}}},
    {THREADS, {"thread", "thread", {
        {"CPU", "cpu-time", TL_SHARE_OF_TIME}, {"peak", "cpu-peak", 0}, {"mean", "cpu-mean", 0},
        {"switch/s", "switches", TL_PER_SECOND}, {"allocated", "alloc-bytes", 0},
        {"freed", "freed-bytes", 0}, {"CPU time", "cpu-time", 0}}}},
    {CPU, {"sampled-function", "function", {
        {"self", "cpu-time", TL_STAT_SELF | TL_SHARE_OF_TIME}, {"total", "cpu-time", TL_SHARE_OF_TIME},
        {"self time", "cpu-time", TL_STAT_SELF}, {"time", "cpu-time", 0}}}},
    {WAITS, {"wall", "elapsed time", {
        {"running", "running-time", TL_SHARE_OF_TIME}, {"runnable", "runnable-time", TL_SHARE_OF_TIME},
        {"blocked", "blocked-time", TL_SHARE_OF_TIME}}}},
    {WAITS, {"wait", "wait", {
        {"blocked", "blocked-time", TL_SHARE_OF_TIME}, {"time", "blocked-time", 0}}}},
    {WAITS, {"idle-wait", "wait of idle threads", {
        {"blocked", "blocked-time", TL_SHARE_OF_TIME}, {"time", "blocked-time", 0},
        {"threads", "threads", 0}}}},
    {THREADS, {"wall-thread", "thread, elapsed", {
        {"running", "running-time", TL_SHARE_OF_TIME}, {"runnable", "runnable-time", TL_SHARE_OF_TIME},
        {"blocked", "blocked-time", TL_SHARE_OF_TIME}}}},
    {THREADS, {"sampled-thread", "thread, sampled", {
        {"CPU", "cpu-time", TL_SHARE_OF_TIME}, {"CPU time", "cpu-time", 0}}}},
};
/* clang-format on */

static const char *why_empty(tl_arena *arena, const tl_run_cpu *profile, const char *flag)
{
    if (!profile)
        return tl_arena_format(arena, "This run has no such samples; `tally record %s` takes them.",
                               flag);
    return profile->missing
               ? tl_arena_format(arena, "The samples are missing: %s.", profile->missing)
               : "There are no samples so far.";
}

/* What to do about a tab that lacks something, or NULL. */
static const char *advice(tl_arena *arena, size_t number, const tl_screen_tab *tab,
                          const tl_run *run)
{
    const tl_run_process *process = run->profile.flow.process;
    if (number == SPANS && !tab->panels.count)
        return "This run has no spans; TALLY_SPAN(\"name\") makes one.";
    if (number == MEMORY && tab->panels.count <= (process != NULL) && !run->stacks.heap)
        return "For each span's allocations, link with tally-heap and set "
               "TALLY_METRICS=allocs,alloc-bytes.";
    if (number == FLOW && !tab->panels.count)
        return "This run has no queues, locks, tasks or gauges; see <tally/flow.h>, or `tally "
               "record --locks`.";
    if (number == MEMORY && run->stacks.heap && run->stacks.heap->missing)
        return tl_arena_format(arena, "The heap is missing: %s.", run->stacks.heap->missing);
    if (number == CPU && !tab->panels.count)
        return why_empty(arena, run->stacks.cpu, "--cpu");
    if (number == WAITS && !tab->panels.count)
        return why_empty(arena, run->stacks.wall, "--wall");
    if (number == THREADS && !tab->panels.count)
        return "This run has no figures for threads.";
    if (number == THREADS && process && process->heap_missing)
        return tl_arena_format(arena, "Here %s.", process->heap_missing);
    return NULL;
}

tl_screen_tab tl_tab_of(size_t number, const tl_report *latest, const tl_report *earlier)
{
    tl_arena *arena = latest->arena;
    tl_screen_tab tab = {0};
    for (size_t i = 0; i < TL_COUNT(panels); i++) {
        if (panels[i].tab != number)
            continue;
        tl_panel panel = tl_panel_of(&panels[i].layout, latest, earlier);
        if (panel.filled && !arena->failed)
            TL_APPEND(arena, &tab.panels, panel);
    }
    if (number == FLOW)
        tab.notes = tl_find_bottlenecks(arena, latest->run);
    const char *note = advice(arena, number, &tab, latest->run);
    if (note)
        TL_APPEND(arena, &tab.notes, note);
    return tab;
}

size_t tl_first_tab(const tl_report *report)
{
    static const size_t order[] = {SPANS, CPU, WAITS, MEMORY, FLOW};
    for (size_t i = 0; i < TL_COUNT(order); i++) {
        tl_screen_tab tab = tl_tab_of(order[i], report, NULL);
        TL_EACH(panel, &tab.panels)
            if (strcmp(panel->layout->kind, "process") != 0)
                return order[i];
    }
    return SPANS;
}

/* The tab of threads. */
#include "command/top/sheet.h"
#include <math.h>

static const tl_thread_usage *earlier_usage(const tl_sheet *sheet, uint64_t id)
{
    static const tl_thread_usage none;
    if (sheet->earlier)
        TL_EACH(thread, &sheet->earlier->profile.threads)
            if (thread->id == id && thread->usage)
                return thread->usage;
    return &none;
}

static void add_thread(tl_sheet *sheet, const tl_run_thread *thread)
{
    const tl_thread_usage *is = thread->usage, *was = earlier_usage(sheet, thread->id);
    const char *name =
        tl_arena_format(sheet->arena, thread->pooled ? "%.0s%llu more" : "%s (%llu)",
                        thread->name ? thread->name : "thread",
                        (unsigned long long)(thread->pooled ? thread->pooled : thread->id));
    tl_section_add(
        sheet, (tl_sheet_row){
                   name,
                   {tl_sheet_share(sheet, is->cpu_time, was->cpu_time), is->cpu_peak, is->cpu_mean,
                    tl_sheet_rate(sheet, is->voluntary_switches + is->involuntary_switches,
                                  was->voluntary_switches + was->involuntary_switches),
                    is->alloc_bytes, is->freed_bytes, is->cpu_time},
                   .source.thread = thread,
                   .remark = is->state});
}

void tl_tab_threads(tl_sheet *sheet)
{
    static const tl_heading headings[] = {
        {"CPU", "share"},       {"peak", "share"},  {"mean", "share"},  {"switch/s", "count"},
        {"allocated", "bytes"}, {"freed", "bytes"}, {"CPU time", "ns"}, {0}};
    const tl_run_process *process = sheet->run->profile.flow.process;
    tl_sheet_section(sheet, "thread", headings);
    TL_EACH(thread, &sheet->run->profile.threads)
        if (thread->usage)
            add_thread(sheet, thread);
    if (!process || process->heap_missing)
        TL_APPEND(sheet->arena, &sheet->notes,
                  process ? tl_arena_format(sheet->arena, "Here %s.", process->heap_missing)
                          : "This run has no figures for threads.");
}

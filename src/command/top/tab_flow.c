/* The tab of queues, locks, tasks and gauges. */
#include "command/top/sheet.h"
#include "core/view/findings.h"
#include <math.h>

static double rate(const tl_sheet *sheet, uint64_t now, uint64_t before)
{
    return tl_sheet_rate(sheet, (double)now, (double)before);
}

static double share(const tl_sheet *sheet, const tl_durations *now, const tl_durations *before)
{
    return tl_sheet_share(sheet, tl_durations_total(now), tl_durations_total(before));
}

static double quantile(const tl_sheet *sheet, const tl_durations *now, const tl_durations *before,
                       double rank)
{
    return now ? tl_quantile_since(sheet->arena, &now->histogram,
                                   before ? &before->histogram : NULL, rank)
               : NAN;
}

static void add_queues(tl_sheet *sheet, const tl_run_flow *flow, const tl_run_flow *earlier)
{
    static const tl_heading headings[] = {
        {"depth", "count"},   {"in/s", "count"},    {"out/s", "count"},
        {"wait p50", "ns"},   {"p99", "ns"},        {"blocked", "share"},
        {"bytes/s", "bytes"}, {"dropped", "count"}, {0}};
    static const tl_run_queue none;
    tl_sheet_section(sheet, "queue", headings);
    TL_EACH(queue, &flow->queues) {
        const tl_run_queue *was = TL_FIND(&earlier->queues, queue->name);
        was = was ? was : &none;
        tl_section_add(
            sheet,
            (tl_sheet_row){queue->name,
                           {queue->stream ? NAN : (double)queue->depth,
                            rate(sheet, queue->sent, was->sent),
                            queue->stream ? NAN : rate(sheet, queue->received, was->received),
                            quantile(sheet, queue->wait, was->wait, 0.5),
                            quantile(sheet, queue->wait, was->wait, 0.99),
                            share(sheet, queue->blocked, was->blocked),
                            queue->bytes ? rate(sheet, queue->bytes, was->bytes) : NAN,
                            queue->dropped ? (double)queue->dropped : NAN},
                           .source.queue = queue,
                           .remark = queue->closed ? "closed" : NULL});
    }
}

static void add_locks(tl_sheet *sheet, const tl_run_flow *flow, const tl_run_flow *earlier)
{
    static const tl_heading headings[] = {
        {"waiting", "share"}, {"taken/s", "count"}, {"waits/s", "count"}, {"wait p50", "ns"},
        {"p99", "ns"},        {"held", "share"},    {"hold p99", "ns"},   {0}};
    static const tl_run_lock none;
    tl_sheet_section(sheet, "lock", headings);
    TL_EACH(lock, &flow->locks) {
        const tl_run_lock *was = TL_FIND(&earlier->locks, lock->name);
        was = was ? was : &none;
        tl_section_add(sheet, (tl_sheet_row){lock->name,
                                             {share(sheet, lock->wait, was->wait),
                                              rate(sheet, lock->acquired, was->acquired),
                                              rate(sheet, lock->contended, was->contended),
                                              quantile(sheet, lock->wait, was->wait, 0.5),
                                              quantile(sheet, lock->wait, was->wait, 0.99),
                                              share(sheet, lock->hold, was->hold),
                                              quantile(sheet, lock->hold, was->hold, 0.99)},
                                             .source.lock = lock});
    }
}

static void add_tasks(tl_sheet *sheet, const tl_run_flow *flow, const tl_run_flow *earlier)
{
    static const tl_heading headings[] = {
        {"open", "count"}, {"done/s", "count"}, {"resumes/s", "count"}, {"life p50", "ns"},
        {"p99", "ns"},     {"run p50", "ns"},   {"cancelled", "count"}, {0}};
    static const tl_run_task none;
    tl_sheet_section(sheet, "task", headings);
    TL_EACH(task, &flow->tasks) {
        const tl_run_task *was = TL_FIND(&earlier->tasks, task->name);
        was = was ? was : &none;
        tl_section_add(sheet,
                       (tl_sheet_row){task->name,
                                      {(double)task->open, rate(sheet, task->done, was->done),
                                       rate(sheet, task->resumes, was->resumes),
                                       quantile(sheet, task->latency, was->latency, 0.5),
                                       quantile(sheet, task->latency, was->latency, 0.99),
                                       quantile(sheet, task->running, was->running, 0.5),
                                       (double)task->cancelled},
                                      .source.task = task});
    }
}

static void add_gauges(tl_sheet *sheet, const tl_run_flow *flow, const tl_run_flow *earlier)
{
    static const tl_heading headings[] = {
        {"value", "number"}, {"sets/s", "count"}, {"min", "number"}, {"max", "number"}, {0}};
    tl_sheet_section(sheet, "gauge", headings);
    TL_EACH(gauge, &flow->gauges) {
        const tl_run_gauge *was = TL_FIND(&earlier->gauges, gauge->name);
        tl_section_add(sheet, (tl_sheet_row){gauge->name,
                                             {gauge->value,
                                              rate(sheet, gauge->updates, was ? was->updates : 0),
                                              gauge->min, gauge->max},
                                             .source.gauge = gauge,
                                             .remark = gauge->text});
    }
}

void tl_tab_flow(tl_sheet *sheet)
{
    static const tl_run_flow none;
    const tl_run_flow *flow = &sheet->run->profile.flow;
    const tl_run_flow *earlier = sheet->earlier ? &sheet->earlier->profile.flow : &none;
    add_queues(sheet, flow, earlier);
    add_locks(sheet, flow, earlier);
    add_tasks(sheet, flow, earlier);
    add_gauges(sheet, flow, earlier);
    sheet->notes = tl_find_bottlenecks(sheet->arena, sheet->run);
    if (tl_flow_is_empty(flow))
        TL_APPEND(sheet->arena, &sheet->notes,
                  "This run has no queues, locks, tasks or gauges; see <tally/flow.h>.");
}

#include "runtime/bench/protocol.h"

#include "core/json/copy.h"

static const tl_field order_fields[] = {
    TL_FIELD(tl_batch_order, steps, TL_INTEGER),
    TL_FIELD(tl_batch_order, turn, TL_INTEGER),
    TL_FIELD(tl_batch_order, weight, TL_NUMBER),
    TL_FIELD(tl_batch_order, fresh, TL_BOOLEAN),
};
static const tl_shape order_shape = TL_SHAPE(tl_batch_order, order_fields);

static const tl_field request_fields[] = {
    TL_FIELD(tl_worker_request, command, TL_STRING, TL_REQUIRED),
    TL_FIELD(tl_worker_request, metrics, TL_STRING),
    TL_FIELD(tl_worker_request, pass, TL_STRING),
    TL_FIELD(tl_worker_request, span_metrics, TL_STRING),
    TL_FIELD(tl_worker_request, kernel, TL_BOOLEAN),
    TL_FIELD(tl_worker_request, thread_cpu_time, TL_BOOLEAN),
    TL_FIELD(tl_worker_request, name, TL_STRING),
    TL_FIELD(tl_worker_request, orders, TL_ARRAY, TL_OPTIONAL, &order_shape),
    TL_FIELD(tl_worker_request, keep, TL_BOOLEAN),
    TL_FIELD(tl_worker_request, later_steps, TL_INTEGER),
    TL_FIELD(tl_worker_request, reads_baseline, TL_BOOLEAN),
};
const tl_shape tl_request_shape = TL_SHAPE(tl_worker_request, request_fields);

static const tl_field listing_fields[] = {
    TL_FIELD(tl_listed_benchmark, name, TL_STRING, TL_REQUIRED),
    TL_FIELD(tl_listed_benchmark, family, TL_STRING),
    TL_FIELD(tl_listed_benchmark, arg, TL_NUMBER),
    TL_FIELD(tl_listed_benchmark, threads, TL_INTEGER),
    TL_FIELD(tl_listed_benchmark, manual_time, TL_BOOLEAN),
    TL_FIELD(tl_listed_benchmark, thread_cpu_time, TL_BOOLEAN),
    TL_FIELD(tl_listed_benchmark, google, TL_BOOLEAN),
    TL_FIELD(tl_listed_benchmark, repetitions, TL_INTEGER),
    TL_FIELD(tl_listed_benchmark, least_seconds, TL_NUMBER),
    TL_FIELD(tl_listed_benchmark, warm_up_seconds, TL_NUMBER),
};
static const tl_shape listing_shape = TL_SHAPE(tl_listed_benchmark, listing_fields);

static const tl_field slot_fields[] = {
    {.key = "name", .offset = offsetof(tl_slot, about.name), .type = TL_STRING, TL_REQUIRED},
    TL_FIELD(tl_slot, about, TL_EMBEDDED, TL_OPTIONAL, &tl_metric_shape),
    TL_FIELD(tl_slot, pass, TL_STRING),
    TL_FIELD(tl_slot, hidden, TL_BOOLEAN),
    TL_FIELD(tl_slot, noisy, TL_BOOLEAN),
};
const tl_shape tl_slot_shape = TL_SHAPE(tl_slot, slot_fields);

static const tl_field batch_fields[] = {
    TL_FIELD(tl_batch, steps, TL_INTEGER),     TL_FIELD(tl_batch, wall, TL_NUMBER),
    TL_FIELD(tl_batch, overhead, TL_NUMBER),   TL_FIELD(tl_batch, values, TL_NUMBERS),
    TL_FIELD(tl_batch, coverage, TL_NUMBERS),  TL_FIELD(tl_batch, all_counts, TL_NUMBERS),
    TL_FIELD(tl_batch, intervals, TL_INTEGER), TL_FIELD(tl_batch, cpu, TL_NUMBER),
    TL_FIELD(tl_batch, own_cpu, TL_NUMBER),    TL_FIELD(tl_batch, waits, TL_INTEGER),
    TL_FIELD(tl_batch, resident, TL_NUMBER),   TL_FIELD(tl_batch, baseline, TL_NUMBER),
};
static const tl_shape batch_shape = TL_SHAPE(tl_batch, batch_fields);

static const tl_field counter_fields[] = {
    TL_FIELD(tl_user_counter, name, TL_STRING, TL_REQUIRED),
    TL_FIELD(tl_user_counter, value, TL_NUMBER),
    TL_FIELD(tl_user_counter, flags, TL_INTEGER),
};
static const tl_shape counter_shape = TL_SHAPE(tl_user_counter, counter_fields);

static const tl_field call_fields[] = {
    TL_FIELD(tl_call_report, steps, TL_INTEGER),
    TL_FIELD(tl_call_report, size, TL_NUMBER),
    TL_FIELD(tl_call_report, label, TL_STRING),
    TL_FIELD(tl_call_report, counters, TL_ARRAY, TL_OPTIONAL, &counter_shape),
};
static const tl_shape call_shape = TL_SHAPE(tl_call_report, call_fields);

static const tl_field reply_fields[] = {
    TL_FIELD(tl_worker_reply, protocol, TL_INTEGER),
    TL_FIELD(tl_worker_reply, benchmarks, TL_ARRAY, TL_OPTIONAL, &listing_shape),
    TL_FIELD(tl_worker_reply, compiler, TL_STRING),
    TL_FIELD(tl_worker_reply, libc, TL_STRING),
    TL_FIELD(tl_worker_reply, tally, TL_STRING),
    TL_FIELD(tl_worker_reply, built_in_metrics, TL_STRINGS),
    TL_FIELD(tl_worker_reply, unoptimised, TL_BOOLEAN),
    TL_FIELD(tl_worker_reply, preload, TL_STRING),
    TL_FIELD(tl_worker_reply, slots, TL_ARRAY, TL_OPTIONAL, &tl_slot_shape),
    TL_FIELD(tl_worker_reply, turns, TL_INTEGER),
    TL_FIELD(tl_worker_reply, found, TL_OBJECT, TL_OPTIONAL, &tl_benchmark_shape),
    TL_FIELD(tl_worker_reply, batches, TL_ARRAY, TL_OPTIONAL, &batch_shape),
    TL_FIELD(tl_worker_reply, call, TL_OBJECT, TL_OPTIONAL, &call_shape),
    TL_FIELD(tl_worker_reply, whys, TL_STRINGS),
    TL_FIELD(tl_worker_reply, fixed_batch, TL_INTEGER),
    TL_FIELD(tl_worker_reply, empty_step, TL_NUMBER),
    TL_FIELD(tl_worker_reply, threaded, TL_BOOLEAN),
    TL_FIELD(tl_worker_reply, has_spans, TL_BOOLEAN),
    TL_FIELD(tl_worker_reply, has_children, TL_BOOLEAN),
    TL_FIELD(tl_worker_reply, refusal, TL_STRING),
};
const tl_shape tl_reply_shape = TL_SHAPE(tl_worker_reply, reply_fields);

tl_call_report *tl_call_report_copy(tl_arena *arena, const tl_call_report *from)
{
    tl_call_report *to = tl_arena_dup(arena, from, 1, sizeof *from);
    tl_shape_detach(&call_shape, to, arena, true);
    return to;
}

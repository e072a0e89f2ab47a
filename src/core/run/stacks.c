#include "core/run/stacks.h"

#include "core/base/strings.h"

static const tl_field frame_fields[] = {
    TL_FIELD(tl_run_frame, function, TL_STRING, TL_REQUIRED),
    TL_FIELD(tl_run_frame, file, TL_STRING),
    TL_FIELD(tl_run_frame, line, TL_INTEGER),
    TL_FIELD(tl_run_frame, module, TL_STRING),
    TL_FIELD(tl_run_frame, address, TL_STRING),
    TL_FIELD(tl_run_frame, inlined, TL_BOOLEAN),
    TL_FIELD(tl_run_frame, start_file, TL_STRING),
    TL_FIELD(tl_run_frame, start_line, TL_INTEGER),
};
static const tl_shape frame_shape = TL_SHAPE(tl_run_frame, frame_fields);

/* NULL where the definition is unknown, as in older runs: `file` alone can vary in one function. */
static const char *defining_file(const tl_run_frame *frame)
{
    return frame->start_file || !frame->start_line ? frame->start_file : frame->file;
}

int tl_frame_compare_functions(const tl_run_frame *a, const tl_run_frame *b)
{
    int order = tl_compare_text(a->function, b->function);
    order = order ? order : tl_compare_text(a->module, b->module);
    order = order ? order : tl_compare_text(defining_file(a), defining_file(b));
    return order ? order : (a->start_line > b->start_line) - (a->start_line < b->start_line);
}

static const tl_field site_fields[] = {
    TL_FIELD(tl_run_site, frames, TL_ARRAY, TL_ALWAYS, &frame_shape, .merge = TL_BY_CALLER),
    TL_FIELD(tl_run_site, span, TL_STRING),
    TL_FIELD(tl_run_site, pool, TL_STRING),
    TL_FIELD(tl_run_site, truncated, TL_BOOLEAN),
    TL_FIELD(tl_run_site, state, TL_STRING),
    TL_FIELD(tl_run_site, call, TL_STRING),
    TL_FIELD(tl_run_site, idle, TL_BOOLEAN),
    TL_FIELD(tl_run_site, recursive, TL_BOOLEAN),
    TL_FIELD(tl_run_site, samples, TL_INTEGER),
    TL_FIELD(tl_run_site, allocs, TL_NUMBER, .merge = TL_IF_KNOWN),
    TL_FIELD(tl_run_site, bytes, TL_NUMBER, .merge = TL_IF_KNOWN),
    TL_FIELD(tl_run_site, allocs_error, TL_NUMBER, .merge = TL_BY_CALLER),
    TL_FIELD(tl_run_site, bytes_error, TL_NUMBER, .merge = TL_BY_CALLER),
    TL_FIELD(tl_run_site, min_size, TL_NUMBER, .merge = TL_LEAST),
    TL_FIELD(tl_run_site, max_size, TL_NUMBER, .merge = TL_GREATEST),
    TL_FIELD(tl_run_site, peak_bytes, TL_NUMBER, .merge = TL_IF_KNOWN),
    TL_FIELD(tl_run_site, leaked_allocs, TL_NUMBER, .merge = TL_IF_KNOWN),
    TL_FIELD(tl_run_site, leaked_bytes, TL_NUMBER, .merge = TL_IF_KNOWN),
    TL_FIELD(tl_run_site, live_bytes, TL_NUMBER, .merge = TL_IF_KNOWN),
    TL_FIELD(tl_run_site, growth_bytes, TL_NUMBER, .merge = TL_IF_KNOWN),
    TL_FIELD(tl_run_site, live, TL_NUMBERS, .merge = TL_BY_CALLER),
    TL_FIELD(tl_run_site, short_lived, TL_NUMBER, .merge = TL_IF_KNOWN),
    TL_FIELD(tl_run_site, time, TL_NUMBER, .merge = TL_IF_KNOWN),
    TL_FIELD(tl_run_site, slices, TL_NUMBERS, .merge = TL_BY_CALLER),
};
const tl_shape tl_site_shape = TL_SHAPE(tl_run_site, site_fields);

static const tl_field size_fields[] = {
    TL_FIELD(tl_run_size_class, up_to, TL_NUMBER, TL_REQUIRED, .merge = TL_IDENTITY),
    TL_FIELD(tl_run_size_class, allocs, TL_NUMBER, TL_REQUIRED),
};
static const tl_shape size_shape = TL_SHAPE(tl_run_size_class, size_fields);

static const tl_field pool_fields[] = {
    TL_FIELD(tl_run_pool, name, TL_STRING, TL_REQUIRED, .merge = TL_IDENTITY),
    TL_FIELD(tl_run_pool, allocs, TL_NUMBER),
    TL_FIELD(tl_run_pool, bytes, TL_NUMBER),
};
static const tl_shape pool_shape = TL_SHAPE(tl_run_pool, pool_fields);

static const tl_field heap_fields[] = {
    TL_FIELD(tl_run_heap, missing, TL_STRING),
    TL_FIELD(tl_run_heap, allocs, TL_NUMBER),
    TL_FIELD(tl_run_heap, bytes, TL_NUMBER),
    TL_FIELD(tl_run_heap, frees, TL_NUMBER),
    TL_FIELD(tl_run_heap, one_in, TL_INTEGER, .merge = TL_GREATEST),
    TL_FIELD(tl_run_heap, processes, TL_INTEGER),
    TL_FIELD(tl_run_heap, leaked_allocs, TL_NUMBER),
    TL_FIELD(tl_run_heap, leaked_bytes, TL_NUMBER),
    TL_FIELD(tl_run_heap, inherited_frees, TL_NUMBER, .merge = TL_IF_KNOWN),
    TL_FIELD(tl_run_heap, leaked_most, TL_NUMBER, .merge = TL_GREATEST),
    TL_FIELD(tl_run_heap, live_bytes, TL_NUMBER, .merge = TL_IF_KNOWN),
    TL_FIELD(tl_run_heap, growth_bytes, TL_NUMBER),
    TL_FIELD(tl_run_heap, growth_missing, TL_STRING),
    TL_FIELD(tl_run_heap, short_lived, TL_NUMBER),
    TL_FIELD(tl_run_heap, peak_bytes, TL_NUMBER, .merge = TL_OF_LEADER, .leads = true),
    TL_FIELD(tl_run_heap, peak_error, TL_NUMBER, .merge = TL_OF_LEADER),
    TL_FIELD(tl_run_heap, interval, TL_NUMBER, .merge = TL_OF_LEADER),
    TL_FIELD(tl_run_heap, timeline, TL_NUMBERS, .merge = TL_OF_LEADER),
    TL_FIELD(tl_run_heap, live_start, TL_NUMBER, .merge = TL_OF_LEADER),
    TL_FIELD(tl_run_heap, live_interval, TL_NUMBER, .merge = TL_OF_LEADER),
    TL_FIELD(tl_run_heap, live_total, TL_NUMBERS, .merge = TL_OF_LEADER),
    TL_FIELD(tl_run_heap, live_sites, TL_ARRAY, TL_OPTIONAL, &tl_site_shape, .merge = TL_OF_LEADER),
    TL_FIELD(tl_run_heap, sizes, TL_ARRAY, TL_OPTIONAL, &size_shape),
    TL_FIELD(tl_run_heap, pools, TL_ARRAY, TL_OPTIONAL, &pool_shape),
    TL_FIELD(tl_run_heap, sites, TL_ARRAY, TL_ALWAYS, &tl_site_shape),
};
const tl_shape tl_heap_shape = TL_SHAPE(tl_run_heap, heap_fields);

static const tl_field thread_fields[] = {
    TL_FIELD(tl_run_sampled_thread, name, TL_STRING, TL_REQUIRED),
    TL_FIELD(tl_run_sampled_thread, process, TL_STRING),
    TL_FIELD(tl_run_sampled_thread, tid, TL_INTEGER),
    TL_FIELD(tl_run_sampled_thread, pid, TL_INTEGER),
    TL_FIELD(tl_run_sampled_thread, ended, TL_INTEGER),
};
static const tl_shape thread_shape = TL_SHAPE(tl_run_sampled_thread, thread_fields);

static const tl_field slicing_fields[] = {
    TL_FIELD(tl_run_slicing, interval, TL_NUMBER, TL_REQUIRED),
    TL_FIELD(tl_run_slicing, duration, TL_NUMBER, TL_REQUIRED),
    TL_FIELD(tl_run_slicing, threads, TL_ARRAY, TL_ALWAYS, &thread_shape),
};
static const tl_shape slicing_shape = TL_SHAPE(tl_run_slicing, slicing_fields);

static const tl_field cpu_fields[] = {
    TL_FIELD(tl_run_cpu, missing, TL_STRING),
    TL_FIELD(tl_run_cpu, source, TL_STRING, .merge = TL_OR_MIXED),
    TL_FIELD(tl_run_cpu, scope, TL_STRING, .merge = TL_OR_MIXED),
    TL_FIELD(tl_run_cpu, period, TL_NUMBER, .merge = TL_GREATEST),
    TL_FIELD(tl_run_cpu, samples, TL_INTEGER),
    TL_FIELD(tl_run_cpu, processes, TL_INTEGER),
    TL_FIELD(tl_run_cpu, threads, TL_INTEGER),
    TL_FIELD(tl_run_cpu, time, TL_NUMBER),
    TL_FIELD(tl_run_cpu, slicing, TL_OBJECT, TL_OPTIONAL, &slicing_shape, .merge = TL_BY_CALLER),
    TL_FIELD(tl_run_cpu, stacks, TL_ARRAY, TL_ALWAYS, &tl_site_shape),
};
const tl_shape tl_cpu_shape = TL_SHAPE(tl_run_cpu, cpu_fields);

static const tl_field stacks_fields[] = {
    TL_FIELD(tl_run_stacks, heap, TL_OBJECT, TL_OPTIONAL, &tl_heap_shape),
    TL_FIELD(tl_run_stacks, cpu, TL_OBJECT, TL_OPTIONAL, &tl_cpu_shape),
    TL_FIELD(tl_run_stacks, wall, TL_OBJECT, TL_OPTIONAL, &tl_cpu_shape),
};
const tl_shape tl_stacks_shape = TL_SHAPE(tl_run_stacks, stacks_fields);

/* Allocation metrics. */
#include "runtime/meter/heap.h"

#include "runtime/meter/catalog.h"
#include "runtime/meter/source.h"

#define LOAD(field) atomic_load_explicit(&(field), memory_order_relaxed)

static const tl_heap_hooks *_Atomic registered;
static atomic_int open_meters;

typedef struct heap_view {
    const tl_heap_hooks *hooks;
    tl_heap_thread *thread; /* NULL for all threads */
    uint64_t holders, lapses;
    bool keeps_sizes;
    tl_heap_level *level; /* NULL unless peak-bytes is wanted */
    int watcher;
} heap_view;

void tl_heap_register(const tl_heap_hooks *hooks)
{
    registered = hooks;
}

void tl_heap_ignore(bool ignoring)
{
    const tl_heap_hooks *hooks = registered;
    if (hooks)
        hooks->ignore(ignoring);
}

void tl_heap_bypass(void)
{
    const tl_heap_hooks *hooks = registered;
    if (hooks && !open_meters)
        hooks->bypass();
}

const char *tl_heap_cure(void)
{
    const tl_heap_hooks *hooks = registered;
    return hooks ? hooks->preload_path() : NULL;
}

static bool watch_peak(heap_view *view)
{
    tl_heap_level *level = view->thread ? &view->thread->level : view->hooks->process_level;
    for (int i = 0; i < TL_PEAK_WATCHERS && !view->level; i++) {
        if (!(atomic_fetch_or(&level->watchers, 1U << i) & 1U << i)) {
            view->level = level;
            view->watcher = i;
        }
    }
    return view->level;
}

static void serve(tally_meter *meter, heap_view *view, tl_metric *metric)
{
    tl_metric_serve(metric, "malloc hooks", tl_meter_subject(meter), NULL);
    metric->lapse = "its thread has ended, or the malloc hooks ran out of memory";
    if (metric->field == TL_FREED_BYTES)
        metric->kind = TL_KIND_PARTIAL;
    if (metric->field == TL_PEAK_BYTES)
        metric->kind = TL_KIND_PEAK;
    if (metric->field == TL_PEAK_BYTES && !watch_peak(view))
        tl_metric_lose(metric, "%d meters already watch this peak; close one", TL_PEAK_WATCHERS);
    view->keeps_sizes |= metric->kind != TL_KIND_TOTAL;
}

static const char *why_uncounted(const tally_meter *meter, const tl_heap_hooks *hooks)
{
    if (!TL_HAS_MALLOC_HOOKS)
        return "counting allocations is " TL_UNSUPPORTED "; it needs Linux or macOS";
    if (meter->options.child)
        return "allocations are counted from inside a program; use `tally record --heap`";
    if (!hooks)
        return "the malloc hooks are not in this program; link with $(pkg-config --libs "
               "tally-heap)";
    return hooks->blindness();
}

static int open_heap(tally_meter *meter, tally_error *err)
{
    const tl_heap_hooks *hooks = registered;
    const char *why = why_uncounted(meter, hooks);
    if (why)
        return tl_meter_lose_all(meter, TL_FROM_HEAP, why);
    heap_view *view = tl_arena_alloc(&meter->arena, 1, sizeof *view);
    tl_heap_thread *thread = hooks->this_thread();
    if (!view || !thread)
        return tl_no_memory(err);
    *view = (heap_view){.hooks = hooks, .holders = LOAD(thread->holders)};
    view->thread = tl_meter_has(meter, TALLY_ALL_THREADS) ? NULL : thread;
    TL_EACH_METRIC(metric, meter, TL_FROM_HEAP)
        serve(meter, view, metric);
    if (view->keeps_sizes)
        hooks->keep_sizes(true);
    meter->state[TL_FROM_HEAP] = view;
    open_meters++;
    return 0;
}

static void add_thread(const tl_heap_thread *thread, tl_raw *fields)
{
    uint64_t unsized = LOAD(thread->unsized_frees), frees = LOAD(thread->frees);
    fields[TL_ALLOCS].value += LOAD(thread->allocs);
    fields[TL_ALLOC_BYTES].value += LOAD(thread->bytes);
    fields[TL_FREES].value += frees;
    fields[TL_FREED_BYTES].value += LOAD(thread->freed_bytes);
    fields[TL_FREED_BYTES].enabled += frees;
    fields[TL_FREED_BYTES].running += frees - unsized;
}

static tl_raw read_peak(const heap_view *view, tl_edge edge)
{
    _Atomic int64_t *mark = &view->level->high[view->watcher];
    int64_t live = LOAD(view->level->live);
    int64_t high = edge == TL_END ? LOAD(*mark) : atomic_exchange(mark, live);
    return (tl_raw){.value = (uint64_t)live, .high = TL_MAX(high, live)};
}

static void sample_heap(tally_meter *meter, tl_raw *raw, tl_edge edge)
{
    heap_view *view = meter->state[TL_FROM_HEAP];
    tl_raw fields[TL_HEAP_FIELDS] = {0};
    if (view->thread) {
        add_thread(view->thread, fields);
        view->lapses += LOAD(view->thread->holders) != view->holders;
    } else {
        for (const tl_heap_thread *thread = *view->hooks->threads; thread; thread = thread->next)
            add_thread(thread, fields);
    }
    if (view->level)
        fields[TL_PEAK_BYTES] = read_peak(view, edge);
    TL_EACH_METRIC(metric, meter, TL_FROM_HEAP) {
        raw[metric->index] = fields[metric->field];
        raw[metric->index].lapses = view->lapses + LOAD(*view->hooks->lapses);
    }
}

static void close_heap(tally_meter *meter)
{
    const heap_view *view = meter->state[TL_FROM_HEAP];
    if (view->level)
        atomic_fetch_and(&view->level->watchers, ~(1U << view->watcher));
    if (view->keeps_sizes)
        view->hooks->keep_sizes(false);
    open_meters--;
}

const tl_source tl_heap_source = {open_heap, sample_heap, NULL, close_heap};

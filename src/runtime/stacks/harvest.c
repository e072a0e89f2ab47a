#include "runtime/stacks/harvest.h"

#include "core/base/strings.h"
#include "core/stats/arithmetic.h"
#include <math.h>
#include <string.h>

typedef struct harvester {
    const tl_journal_head *head;
    tl_journal_view journal;
    tl_namer *namer;
    tl_arena *arena;
    union meaning { /* of the entry at each offset, once it has been read */
        uint32_t module;
        const char *name;
    } * meanings;
    tl_run_frames frames; /* of the stack that is being named */
    uint64_t sizes[TL_SIZE_CLASSES];
    tl_run_pool mappings;
} harvester;

static uint32_t module_of(harvester *r, uint64_t frame)
{
    uint64_t offset = frame >> TL_ADDRESS_BITS;
    const tl_module_entry *module =
        tl_entry_at(r->journal, offset, TL_ENTRY_MODULE, sizeof *module);
    uint32_t *known = module ? &r->meanings[offset / TL_ENTRY_ALIGNMENT].module : NULL;
    if (known && !*known && tl_entry_text(&module->entry, module->path))
        *known = tl_namer_module(r->namer, module->path, module->stamp);
    return known ? *known : 0;
}

static const char *name_at(harvester *r, uint64_t offset)
{
    const char *text = tl_entry_name(r->journal, offset);
    const char **known = text ? &r->meanings[offset / TL_ENTRY_ALIGNMENT].name : NULL;
    if (known && !*known)
        *known = tl_namer_keep(r->namer, text);
    return known ? *known : NULL;
}

bool tl_frame_is_ours(const tl_run_frame *frame)
{
    return tl_starts_with(frame->module, "libtally.so") ||
           tl_starts_with(frame->module, "libtally-");
}

static bool is_allocator(const tl_run_frame *frame)
{
    static const char *const prefixes[] = {
        "operator new",          "std::allocator<",           "std::allocator_traits<",
        "std::__new_allocator<", "__gnu_cxx::new_allocator<", "std::__1::allocator"};
    for (size_t i = 0; i < TL_COUNT(prefixes); i++)
        if (tl_starts_with(frame->function, prefixes[i]))
            return true;
    return false;
}

/* A hook, a thread's starter or a benchmark's runner only passes a call on to the program's own
 * work. libtally does that only to take a lock. What these functions call is always for us. */
bool tl_frame_is_our_work(const tl_run_frame *frame, size_t position, bool calls_pthread)
{
    static const char *const workers[] = {"tl_trace_", "tl_sampler_", "tl_heap_", "__gmon_start__"};
    if (!tl_frame_is_ours(frame))
        return false;
    for (size_t i = 0; i < TL_COUNT(workers); i++)
        if (tl_starts_with(frame->function, workers[i]))
            return true;
    return !position || (tl_starts_with(frame->module, "libtally.so") && !calls_pthread);
}

/* Beyond main is only libc's start-up, whose names may take longer to load than all the others.
 * Beyond a benchmark is only its runner. */
static bool is_outermost(const tl_run_frame *frame, bool is_heap)
{
    return strcmp(frame->function, "main") == 0 ||
           (is_heap && tl_starts_with(frame->module, "libtally-bench"));
}

/* Without a journal, frames have the namer's numbers for their modules. */
static tl_run_frames name_frames(harvester *r, const uint64_t *frames, size_t depth, bool is_heap)
{
    static tl_run_frame own = {.function = TL_OUR_WORK};
    tl_run_frames *all = &r->frames;
    all->count = 0;
    bool is_last = false, calls_pthread = false;
    for (size_t i = 0; i < depth && !is_last; i++) {
        uint32_t module =
            r->head ? module_of(r, frames[i]) : (uint32_t)(frames[i] >> TL_ADDRESS_BITS);
        tl_run_frames found = tl_namer_frames(r->namer, module, tl_frame_address(frames[i]));
        TL_EACH(frame, &found) {
            if (!is_heap && tl_frame_is_our_work(frame, i, calls_pthread))
                return (tl_run_frames){&own, 1, 1};
            calls_pthread |= strstr(frame->function, "pthread_") != NULL;
            is_last |= is_outermost(frame, is_heap);
            if (tl_frame_is_ours(frame) || (is_heap && !all->count && is_allocator(frame)))
                continue;
            tl_run_frame kept = *frame;
            if (!is_heap && !i) /* else each instruction would be a stack of its own */
                kept.address = NULL;
            TL_APPEND(r->arena, all, kept);
        }
    }
    size_t count = all->count;
    tl_run_frame *items = count ? tl_arena_alloc(r->arena, count, sizeof *items) : NULL;
    return items ? (tl_run_frames){memcpy(items, all->items, count * sizeof *items), count, count}
                 : (tl_run_frames){0};
}

tl_run_frames tl_heap_frames_name(tl_arena *arena, tl_namer *namer, const uint64_t *frames,
                                  size_t depth)
{
    return name_frames(&(harvester){.namer = namer, .arena = arena}, frames, depth, true);
}

bool tl_is_our_mapping(const tl_run_frames *frames)
{
    return frames->count && tl_starts_with(frames->items->function, "tl_");
}

/* Whole numbers add up to the same in any order. */
static double whole(double value)
{
    return value > -1e18 && value < 1e18 ? (double)(int64_t)(value + (value < 0 ? -0.5 : 0.5)) : 0;
}

static double error_of(double variance)
{
    return variance > 0 ? whole(1.96 * tl_sqrt(variance)) : NAN;
}

static void read_costs(const tl_journal_level *level, const tl_stack_costs *costs,
                       tl_run_site *site)
{
    site->allocs = whole(costs->allocs);
    site->bytes = whole(costs->bytes);
    site->allocs_error = error_of(costs->allocs_variance);
    site->bytes_error = error_of(costs->bytes_variance);
    site->min_size = (double)costs->min_size;
    site->max_size = (double)costs->max_size;
    site->peak_bytes = whole(costs->peaks == level->peaks ? costs->peak_bytes : costs->live_bytes);
    site->leaked_allocs = whole(costs->live_allocs);
    site->leaked_bytes = whole(costs->live_bytes);
    site->short_lived = whole(costs->short_lived);
}

static void read_stack(harvester *r, const tl_stack_entry *stack, tl_run_stacks *to)
{
    /* Blocks from before a --delay are no samples of this recording, but they still take room. */
    if ((!stack->samples && !(stack->costs.live_bytes > 0)) || !tl_stack_is_whole(stack))
        return;
    tl_run_frames frames = name_frames(r, stack->frames, stack->depth, to->heap);
    bool is_mapping = stack->pool && stack->pool == r->head->footprint.mapping_pool;
    if (is_mapping && tl_is_our_mapping(&frames))
        return;
    tl_run_site *site =
        tl_shape_push(&tl_site_shape, r->arena, to->heap ? &to->heap->sites : &to->cpu->stacks);
    if (!site)
        return;
    site->frames = frames;
    site->span = name_at(r, stack->span);
    site->pool = name_at(r, stack->pool);
    site->truncated = stack->truncated;
    site->recursive = stack->recursive;
    site->samples = stack->samples;
    if (!to->heap) {
        site->time = (double)stack->time;
        to->cpu->time += site->time;
        to->cpu->samples += site->samples;
        return;
    }
    read_costs(is_mapping ? &r->head->mapped : &r->head->level, &stack->costs, site);
    if (is_mapping) {
        r->mappings.allocs += site->allocs;
        r->mappings.bytes += site->bytes;
    }
    if (!site->pool) {
        to->heap->leaked_allocs += site->leaked_allocs;
        to->heap->leaked_bytes += site->leaked_bytes;
        to->heap->short_lived += site->short_lived;
    }
}

static void read_thread(harvester *r, const tl_thread_entry *thread, tl_run_heap *heap)
{
    heap->bytes += (double)thread->large_bytes;
    heap->frees += (double)thread->frees;
    for (size_t i = 0; i < TL_SIZE_CLASSES; i++)
        r->sizes[i] += thread->large[i];
    for (size_t size = 0; size < TL_SMALL_SIZES; size++) {
        uint64_t allocs = thread->small[size];
        r->sizes[tl_size_class(size)] += allocs;
        heap->bytes += (double)(allocs * size);
    }
}

static void read_stacks(harvester *r, tl_run_stacks *to)
{
    TL_EACH_ENTRY(tl_stack_entry, stack, r->journal, TL_ENTRY_STACK)
        read_stack(r, stack, to);
}

static void read_pools(harvester *r, tl_run_heap *heap)
{
    TL_EACH_ENTRY(tl_name_entry, pool, r->journal, TL_ENTRY_NAME) {
        uint64_t offset = (uint64_t)((const char *)pool - (const char *)r->head);
        const char *name = name_at(r, offset);
        if (name && pool->allocs && offset != r->head->footprint.mapping_pool)
            TL_APPEND(r->arena, &heap->pools, {name, (double)pool->allocs, (double)pool->bytes});
    }
    if (r->mappings.allocs > 0)
        TL_APPEND(r->arena, &heap->pools, {TL_MAPPING_POOL, r->mappings.allocs, r->mappings.bytes});
}

static void read_timeline(const harvester *r, uint64_t ended, tl_run_heap *heap)
{
    const tl_journal_level *level = &r->head->level;
    if (!level->interval || level->slot >= TL_TIMELINE_SLOTS)
        return;
    uint64_t last = ended > r->head->started ? (ended - r->head->started) / level->interval : 0;
    last = TL_MAX(last, level->slot);
    uint64_t group = last / TL_TIMELINE_SLOTS + 1;
    heap->interval = (double)(level->interval * group);
    for (uint64_t first = 0; first <= last; first += group) {
        double most = first + group - 1 > level->slot ? level->live : 0;
        for (uint64_t i = first; i < first + group && i <= level->slot; i++)
            most = TL_MAX(most, level->timeline[i]);
        TL_APPEND(r->arena, &heap->timeline, whole(most));
    }
}

static bool saw_every_block(const tl_run_heap *heap)
{
    double unseen = heap->allocs;
    TL_EACH(pool, &heap->pools)
        unseen += pool->allocs;
    TL_EACH(site, &heap->sites)
        unseen -= site->allocs_error > 0 ? NAN : (double)site->samples;
    return unseen == 0;
}

static void read_heap(harvester *r, uint64_t ended, tl_run_stacks *to)
{
    tl_run_heap *heap = to->heap;
    heap->allocs = heap->bytes = heap->frees = 0;
    heap->leaked_allocs = heap->leaked_bytes = heap->short_lived = 0;
    heap->one_in = r->head->rate;
    heap->processes = 1;
    read_stacks(r, to);
    read_pools(r, heap);
    TL_EACH_ENTRY(tl_thread_entry, thread, r->journal, TL_ENTRY_THREAD)
        read_thread(r, thread, heap);
    heap->peak_bytes = whole(r->head->level.peak);
    heap->peak_error = error_of(r->head->level.peak_variance);
    read_timeline(r, ended, heap);
    for (unsigned i = 0; i < TL_SIZE_CLASSES; i++) {
        heap->allocs += (double)r->sizes[i];
        if (r->sizes[i])
            TL_APPEND(r->arena, &heap->sizes, {(double)(UINT64_C(1) << i), (double)r->sizes[i]});
    }
    if (saw_every_block(heap))
        heap->one_in = 1;
}

static void read_cpu(harvester *r, tl_run_stacks *to)
{
    const tl_journal_head *head = r->head;
    tl_run_cpu *cpu = to->cpu;
    cpu->source = !head->timer_threads ? "cpu-clock" : !head->perf_threads ? "timer" : "mixed";
    cpu->scope = !head->timer_threads  ? "user space"
                 : !head->perf_threads ? "user space and kernel"
                                       : "mixed";
    cpu->period = (double)head->rate;
    cpu->processes = 1;
    cpu->threads = head->perf_threads + head->timer_threads;
    cpu->time = 0;
    read_stacks(r, to);
}

void tl_journal_harvest(tl_journal_view journal, uint64_t ended, tl_namer *namer,
                        tl_run_stacks *stacks)
{
    tl_journal_harvest_into(namer->arena, journal, ended, namer, stacks);
}

void tl_journal_harvest_into(tl_arena *arena, tl_journal_view journal, uint64_t ended,
                             tl_namer *namer, tl_run_stacks *stacks)
{
    const tl_journal_head *head = journal.head;
    harvester r = {.head = head, .journal = journal, .namer = namer, .arena = arena};
    const char *missing =
        head->missing[0] ? tl_namer_keep(namer, tl_arena_format(arena, "%.255s", head->missing))
                         : NULL;
    *stacks = (tl_run_stacks){0};
    r.meanings = tl_arena_alloc(arena, journal.size / TL_ENTRY_ALIGNMENT + 1, sizeof *r.meanings);
    if (!r.meanings)
        return;
    if (head->kind == TL_JOURNAL_HEAP) {
        if ((stacks->heap = tl_shape_new(&tl_heap_shape, r.arena)) &&
            !(stacks->heap->missing = missing))
            read_heap(&r, ended, stacks);
    } else if ((stacks->cpu = tl_shape_new(&tl_cpu_shape, r.arena)) &&
               !(stacks->cpu->missing = missing)) {
        read_cpu(&r, stacks);
    }
}

void tl_journal_warn(uint64_t lost, const tl_namer *namer, tl_arena *arena, tl_strings *warnings)
{
    if (lost)
        TL_APPEND_FORMAT(arena, warnings,
                         "there was no room for %llu samples, so the stacks add up to too "
                         "little; sample less often, or free some memory and TMPDIR",
                         (unsigned long long)lost);
    if (tl_namer_replaced(namer))
        TL_APPEND_FORMAT(arena, warnings,
                         "%s was replaced or removed while it ran, and no copy could be "
                         "kept, so its functions have no names",
                         tl_namer_replaced(namer));
    if (tl_namer_why(namer))
        TL_APPEND_FORMAT(arena, warnings, "functions have no names: %s", tl_namer_why(namer));
}

#include "runtime/stacks/harvest.h"

#include "core/stats/arithmetic.h"
#include <math.h>

typedef struct harvester {
    const tl_journal_head *head;
    tl_journal_view journal;
    tl_namer *namer;
    tl_arena *arena;
    union meaning { /* of the entry at each offset, once it has been read */
        uint32_t module;
        const char *name;
    } * meanings;
    tl_site_frames stack; /* the one that is being named */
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

static tl_run_frames name_frames(harvester *r, const tl_stack_entry *stack, tl_stack_use use)
{
    tl_site_frames_begin(&r->stack, use);
    for (size_t i = 0; i < stack->depth && !r->stack.is_complete; i++) {
        uint64_t frame = stack->frames[i];
        tl_site_frames_add(&r->stack,
                           tl_namer_frames(r->namer, module_of(r, frame), tl_frame_address(frame)),
                           i == 0);
    }
    return tl_site_frames_end(&r->stack, r->arena);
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
    tl_run_frames frames = name_frames(r, stack, to->heap ? TL_ALLOCATING_STACK : TL_RUNNING_STACK);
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
    cpu->source = cpu->scope = "mixed";
    if (!head->timer_threads) {
        cpu->source = "cpu-clock";
        cpu->scope = "user space";
    } else if (!head->perf_threads) {
        cpu->source = "timer";
        cpu->scope = "user space and kernel";
    }
    cpu->period = (double)head->rate;
    cpu->processes = 1;
    cpu->threads = head->perf_threads + head->timer_threads;
    cpu->time = 0;
    read_stacks(r, to);
}

void tl_journal_harvest(tl_arena *arena, tl_journal_view journal, uint64_t ended, tl_namer *namer,
                        tl_run_stacks *stacks)
{
    const tl_journal_head *head = journal.head;
    harvester r = {
        .head = head, .journal = journal, .namer = namer, .arena = arena, .stack.scratch = arena};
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
    tl_namer_warn(namer, arena, warnings);
}

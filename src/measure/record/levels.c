#include "measure/record/levels.h"

#include "core/base/strings.h"
#include "runtime/journal/journal.h"

enum {
    FIRST_INTERVAL_NS = 4000000,
    /* Each series takes about 1.5 KiB. After this many, new stacks keep only their inner frames,
     * and after twice as many, no frames at all. */
    MOST_WHOLE_STACKS = 16384,
    SITE_DEPTH = 3, /* stacks that agree in this many inner frames are taken to be one site's */
    KNOWN_MODULES = 64,
};

/* A look at one journal. */
typedef struct heap_look {
    tl_live_levels *levels;
    tl_journal_view journal;
    struct {
        uint64_t offset, number;
    } known[KNOWN_MODULES];
} heap_look;

static uint64_t number_of(tl_index *modules, const tl_module_entry *entry)
{
    if (entry && tl_index_find(modules, entry->path, entry->stamp) < 0)
        tl_index_of(modules, tl_arena_copy(modules->arena, entry->path), entry->stamp);
    return entry ? (uint64_t)(tl_index_find(modules, entry->path, entry->stamp) + 1) : 0;
}

/* From a journal's frame to a series'. */
static uint64_t frame_of(heap_look *look, uint64_t frame)
{
    uint64_t offset = frame >> TL_ADDRESS_BITS, slot = tl_mix(0, offset) % KNOWN_MODULES;
    if (look->known[slot].offset != offset) {
        look->known[slot].offset = offset;
        look->known[slot].number =
            number_of(&look->levels->modules, tl_frame_module(look->journal, frame));
    }
    return look->known[slot].number << TL_ADDRESS_BITS | tl_frame_address(frame);
}

static uint64_t hash_name(const heap_look *look, uint64_t hash, uint32_t offset)
{
    const char *name = tl_entry_name(look->journal, offset);
    return name ? tl_hash_bytes(hash, name, strlen(name)) : tl_mix(hash, 0);
}

/* It is the same in every process, whatever the order of its journal. */
static uint64_t hash_stack(heap_look *look, const tl_stack_entry *stack, uint32_t depth)
{
    uint64_t hash = tl_mix(depth, stack->truncated || depth < stack->depth);
    for (uint32_t i = 0; i < depth; i++)
        hash = tl_mix(hash, frame_of(look, stack->frames[i]));
    return hash_name(look, hash_name(look, hash, stack->span), stack->pool);
}

static tl_stack_series *add_series(heap_look *look, const tl_stack_entry *stack, uint32_t depth,
                                   uint64_t hash)
{
    tl_live_levels *levels = look->levels;
    tl_arena *arena = &levels->arena;
    tl_stack_series *series = tl_arena_alloc(arena, 1, sizeof *series);
    uint64_t *frames = tl_arena_alloc(arena, depth, sizeof *frames);
    tl_stack_series **place =
        series && frames ? TL_INDEXED(&levels->by_stack, &levels->series, "", hash) : NULL;
    if (!place)
        return NULL;
    for (uint32_t i = 0; i < depth; i++)
        frames[i] = frame_of(look, stack->frames[i]);
    series->frames = frames;
    series->depth = depth;
    series->truncated = stack->truncated || depth < stack->depth;
    series->span = tl_arena_copy(arena, tl_entry_name(look->journal, stack->span));
    series->pool = tl_arena_copy(arena, tl_entry_name(look->journal, stack->pool));
    series->site = hash_stack(look, stack, TL_MIN(depth, SITE_DEPTH));
    return *place = series;
}

static tl_stack_series *series_of(heap_look *look, const tl_stack_entry *stack)
{
    const tl_live_levels *levels = look->levels;
    const uint32_t depths[] = {stack->depth, TL_MIN(stack->depth, SITE_DEPTH), 0};
    for (size_t i = 0; i < TL_COUNT(depths) && !levels->arena.failed; i++) {
        uint64_t hash = hash_stack(look, stack, depths[i]);
        tl_stack_series *const *known = TL_LOOKUP(&levels->by_stack, &levels->series, "", hash);
        if (known)
            return *known;
        if (levels->series.count < (i + 1) * MOST_WHOLE_STACKS)
            return add_series(look, stack, depths[i], hash);
    }
    return NULL;
}

void tl_levels_add(tl_live_levels *levels, tl_journal_view heap)
{
    heap_look look = {.levels = levels, .journal = heap};
    levels->by_stack.arena = levels->modules.arena = &levels->arena;
    TL_EACH_ENTRY(tl_stack_entry, stack, heap, TL_ENTRY_STACK) {
        const tl_stack_costs *costs = &stack->costs;
        bool holds_any = costs->live_bytes > 0 && costs->live_bytes < (double)INT64_MAX;
        tl_stack_series *series =
            holds_any && tl_stack_is_whole(stack) ? series_of(&look, stack) : NULL;
        if (!series)
            continue;
        series->now += costs->live_bytes;
        if (stack->samples > costs->live_blocks && costs->bytes > 0)
            series->variance = costs->bytes_variance / costs->bytes;
    }
}

static void double_intervals(tl_live_levels *levels)
{
    uint32_t *looks = levels->looks;
    TL_EACH(item, &levels->series) {
        tl_stack_series *series = *item;
        for (size_t i = 0, a = 0, b = 1; i < TL_MOST_LEVELS / 2; i++, a += 2, b += 2) {
            bool is_a = !looks[b] || (looks[a] && series->lows[a] < series->lows[b]);
            double sum = (double)series->means[a] * looks[a] + (double)series->means[b] * looks[b];
            series->lows[i] = series->lows[is_a ? a : b];
            series->means[i] = (float)(sum / TL_MAX(looks[a] + looks[b], 1));
        }
        memset(series->lows + TL_MOST_LEVELS / 2, 0, sizeof series->lows / 2);
        memset(series->means + TL_MOST_LEVELS / 2, 0, sizeof series->means / 2);
    }
    for (size_t i = 0; i < TL_MOST_LEVELS; i++)
        looks[i] = i < TL_MOST_LEVELS / 2 ? looks[2 * i] + looks[2 * i + 1] : 0;
    levels->interval *= 2;
}

void tl_levels_end_look(tl_live_levels *levels, uint64_t time)
{
    levels->interval = levels->interval ? levels->interval : FIRST_INTERVAL_NS;
    while (time / levels->interval >= TL_MOST_LEVELS)
        double_intervals(levels);
    size_t at = time / levels->interval;
    uint32_t looks = ++levels->looks[at];
    levels->count = at + 1;
    for (size_t i = 0; i < levels->series.count && !levels->arena.failed; i++) {
        tl_stack_series *series = levels->series.items[i];
        float now = (float)series->now;
        series->lows[at] = looks == 1 ? now : TL_MIN(series->lows[at], now);
        series->means[at] += (now - series->means[at]) / (float)looks;
        series->now = 0;
    }
}

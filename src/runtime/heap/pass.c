#include "runtime/heap/pass.h"

#include "core/base/strings.h"
#include "core/json/copy.h"
#include "core/run/benchmark.h"
#include "core/run/sites.h"
#include "runtime/heap/family.h"
#include "runtime/heap/trace.h"
#include "runtime/stacks/harvest.h"
#include "runtime/stacks/loaded.h"
#include <math.h>

enum { CHAIN_LENGTH = 12 };

static void forget_costs(tl_journal *journal)
{
    journal->head->lost = 0;
    for (uint32_t i = 0; i < TL_JOURNAL_BUCKETS; i++) {
        tl_stack_entry *stack;
        for (uint32_t at = tl_journal_first(journal, i); at; at = stack->entry.next) {
            stack = tl_journal_at(journal, at);
            if (stack->entry.kind != TL_ENTRY_STACK)
                continue;
            stack->samples = 0;
            stack->costs = (tl_stack_costs){.min_size = UINT64_MAX};
        }
    }
}

int tl_sites_prepare(tally_error *err)
{
    const char *why = tl_heap_why_untraceable();
    if (why)
        return tl_fail(err, ENOTSUP, "%s", why);
    if (tl_tracing() && !tl_trace.weighed)
        return tl_fail(err, EBUSY,
                       "allocations are being traced already; for --sites, unset TALLY_HEAP"
                       " and do without `tally record --heap`");
    tl_trace.weight = 0;
    tl_trace.weighed = true;
    tl_loaded_start();
    if (!tl_tracing())
        return tl_trace_start(NULL, 1) ? 0 : tl_no_memory(err);
    if (tl_trace_lock()) {
        forget_costs(tl_trace.journal);
        tl_trace_unlock();
    }
    return 0;
}

void tl_sites_weigh(int weight)
{
    tl_trace.weight = weight;
}

/* In a static program, the runner's frames can be told only by name. */
static void shorten(tl_run_site *site)
{
    size_t length = 0;
    for (bool in_body = false; length < site->frames.count && length < CHAIN_LENGTH; length++) {
        const char *function = site->frames.items[length].function;
        if (in_body || tl_starts_with(function, "tl_"))
            break;
        in_body = tl_starts_with(function, TL_BODY_PREFIX);
    }
    site->truncated = length == CHAIN_LENGTH;
    site->frames.count = length;
}

static void keep_top(tl_arena *arena, double steps, tl_run_sites *all, tl_run_sites *top)
{
    TL_EACH(site, all)
        shorten(site);
    tl_sites_settle(all);
    TL_EACH(site, all) {
        if (top->count == TL_PASS_SITES || (site->allocs == 0 && site->bytes == 0))
            continue;
        site->allocs /= steps;
        site->bytes /= steps;
        site->samples = 0;
        site->peak_bytes = site->leaked_allocs = site->leaked_bytes = site->short_lived = NAN;
        tl_shape_detach(&tl_site_shape, site, arena, true);
        TL_APPEND(arena, top, *site);
    }
}

int tl_sites_take(tl_arena *arena, double steps, tl_run_sites *sites, tally_error *err)
{
    TL_KEEP_ERRNO;
    if (!tl_tracing() || !tl_trace.weighed || !(steps > 0))
        return tl_fail(err, EINVAL, "no allocation sites were recorded");
    const tl_journal *journal = tl_trace.journal;
    tl_arena scratch = {0};
    tl_namer namer = {.arena = &scratch};
    tl_run_stacks stacks;
    tl_heap_set_ignoring(true);
    tl_journal_harvest(namer.arena, tl_journal_view_of(journal), 0, &namer, &stacks);
    if (stacks.heap)
        keep_top(arena, steps, &stacks.heap->sites, sites);
    tl_namer_close(&namer);
    tl_heap_set_ignoring(false);
    bool failed = scratch.failed || arena->failed || journal->head->lost || *journal->head->missing;
    tl_arena_free(&scratch);
    return failed ? tl_no_memory(err) : 0;
}

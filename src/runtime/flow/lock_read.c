#include "runtime/flow/lock_read.h"

#include "core/base/format.h"
#include "core/base/strings.h"
#include "core/run/merge/fields.h"
#include "runtime/flow/symbol.h"
#include "runtime/span/durations.h"
#include <math.h>
#include <string.h>

enum { LARGEST_STRUCT = 1024 }; /* the locks in a larger variable are taken to be an array */

/* Whether one of tally's own libraries took the lock. */
static bool is_ours(tl_journal_view journal, const tl_lock_entry *lock)
{
    const tl_module_entry *module = tl_frame_module(journal, lock->caller);
    const char *name = module ? tl_base_name(module->path) : "";
    return tl_starts_with(name, "libtally.so") || tl_starts_with(name, "libtally-");
}

bool tl_lock_symbol(const char *file, const tl_lock_entry *lock, char name[TL_LOCK_NAME_SIZE])
{
    uint64_t lowest = lock->lowest, range = lock->highest - lowest;
    tl_elf_symbol symbol;
    if (!file || !tl_elf_symbol_at(file, tl_frame_address(lowest), &symbol))
        return false;
    char *dot = strrchr(symbol.name, '.');
    if (dot && !dot[1 + strspn(dot + 1, "0123456789")])
        *dot = '\0'; /* gcc numbers the statics of functions */
    if (range >= symbol.size - symbol.offset)
        strcpy(name, TL_OTHER_LOCKS);
    else if (symbol.offset && symbol.size <= LARGEST_STRUCT && !range)
        tl_format(name, TL_LOCK_NAME_SIZE, "%s+%zu", symbol.name, symbol.offset);
    else
        tl_format(name, TL_LOCK_NAME_SIZE, "%s", symbol.name);
    return true;
}

static tl_durations read_times(tl_journal_view journal, const tl_lock_times *times,
                               tl_arena *scratch)
{
    tl_durations read = {.spread = {0, NAN, NAN, NAN, NAN}};
    for (unsigned octave = 0; times && octave < TL_OCTAVES; octave++) {
        const tl_buckets_entry *buckets =
            tl_entry_at(journal, times->octaves[octave], TL_ENTRY_BUCKETS, sizeof *buckets);
        tl_octave_read(scratch, &read.histogram, octave, buckets ? buckets->counts : NULL);
    }
    uint64_t count = tl_histogram_count(&read.histogram);
    if (times && count) {
        read.total = (double)times->sum;
        read.spread =
            tl_spread_of(count, read.total, times->squares, (double)times->min, (double)times->max);
    }
    return read;
}

/* A thread that is stuck never hears of a reset, so its wait counts in any generation. */
static void read_figures(const tl_lock_reader *reader, const tl_lock_figures *figures,
                         tl_arena *scratch, tl_run_flow *flow)
{
    const tl_lock_entry *lock =
        tl_entry_at(reader->journal, figures->lock, TL_ENTRY_LOCK, sizeof *lock);
    bool is_current = figures->generation == reader->generation;
    uint64_t since = figures->waiting_since;
    if (!lock || (!is_current && !since) || is_ours(reader->journal, lock))
        return;
    tl_durations wait = read_times(reader->journal, is_current ? &figures->wait : NULL, scratch);
    tl_durations hold = read_times(reader->journal, is_current ? &figures->hold : NULL, scratch);
    tl_run_lock row = {.kind = lock->is_mutex ? "mutex" : "rwlock",
                       .waiting = since != 0,
                       .longest_waiting = NAN,
                       .wait = &wait,
                       .hold = hold.spread.count ? &hold : NULL};
    if (since && reader->ended)
        row.longest_waiting = (double)(TL_MAX(reader->ended, since) - since);
    if (is_current) {
        row.acquired = figures->acquired;
        row.contended = figures->contended;
        row.shared = figures->for_reading;
        row.failed = figures->failed;
    }
    reader->name(reader, lock, &row);
    if (row.name)
        tl_flow_add_lock(reader->arena, flow, &row);
}

void tl_locks_read(const tl_lock_reader *reader, tl_run_flow *flow)
{
    tl_arena scratch = {0};
    TL_EACH_ENTRY(tl_lock_figures, figures, reader->journal, TL_ENTRY_LOCK_FIGURES) {
        read_figures(reader, figures, &scratch, flow);
        reader->arena->failed |= scratch.failed;
        tl_arena_reuse(&scratch);
    }
    tl_arena_free(&scratch);
}

#include "runtime/process/baseline.h"

#include "core/base/monotonic.h"
#include "core/base/variables.h"
#include "core/exact/client.h"
#include "core/run/baseline.h"
#include "core/stats/sample.h"
#include "runtime/process/lock.h"
#include <math.h>
#include <string.h>

enum { SERIAL_ROUNDS = 50000, PARALLEL_ROUNDS = 20000, TABLE_WORDS = 8192, TRIES = 3 };

/* Enough for the first try to bring nearly all of the table into the cache. */
enum { BRIEF_ROUNDS = 1500 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static tl_arena kept_arena;
static tl_baseline kept;

#define MULTIPLIER UINT64_C(0x9e3779b97f4a7c15)

/* Each round waits for the one before, so this follows the clock rate and little else. */
TL_NOINLINE static void serial_probe(TL_UNUSED uint64_t *table)
{
    uint64_t x = 1;
    for (int i = 0; i < SERIAL_ROUNDS; i++) {
        x *= MULTIPLIER;
        x ^= x >> 29;
        __asm__ volatile("" : "+r"(x));
    }
}

/* The asm keeps the work scalar, and so the same under every compiler. */
TL_INLINE uint64_t stir(uint64_t *table, uint64_t x)
{
    x = x * 5 + MULTIPLIER;
    __asm__ volatile("" : "+r"(x));
    uint64_t *slot = &table[(x >> 40) % TABLE_WORDS];
    *slot = (*slot ^ x) + (x >> 7);
    return x;
}

/* Independent streams of loads and stores fill the core and overflow its first cache, so this slows
 * as real code does when a neighbour shares them. */
TL_NOINLINE static void stir_streams(uint64_t *table, int rounds)
{
    uint64_t a = 1, b = 2, c = 3, d = 4;
    for (int i = 0; i < rounds; i++) {
        a = stir(table, a);
        b = stir(table, b);
        c = stir(table, c);
        d = stir(table, d);
    }
}

static void parallel_probe(uint64_t *table)
{
    stir_streams(table, PARALLEL_ROUNDS);
}

static void brief_probe(uint64_t *table)
{
    stir_streams(table, BRIEF_ROUNDS);
}

/* The median leaves out a try that met an interrupt. 0 if the clock does not work. */
static double time_probe(void (*probe)(uint64_t *), uint64_t *table, clockid_t clock)
{
    double tries[TRIES];
    for (int i = 0; i < TRIES; i++) {
        uint64_t start = tl_clock_ns(clock);
        probe(table);
        tries[i] = (double)(int64_t)(tl_clock_ns(clock) - start);
    }
    return tl_median(tries, TRIES);
}

static bool is_turned_off(void)
{
    const char *wish = tl_variable_get(TL_TALLY_BASELINE);
    return wish && strcmp(wish, "0") == 0;
}

/* The thread's CPU clock would take a fifth as long to read as this probe does to run. */
double tl_baseline_brief(void)
{
    TL_KEEP_ERRNO;
    static uint64_t *table;
    if (is_turned_off() || (!table && !(table = tl_map(TABLE_WORDS * sizeof *table))))
        return NAN;
    return time_probe(brief_probe, table, CLOCK_MONOTONIC) * PARALLEL_ROUNDS / BRIEF_ROUNDS;
}

int tl_baseline_measure(tl_arena *arena, tl_run_profile *profile)
{
    TL_KEEP_ERRNO;
    if (is_turned_off())
        return 0;
    uint64_t *table = tl_map(TABLE_WORDS * sizeof *table);
    if (!table)
        return -ENOMEM;
    memset(table, 1, TABLE_WORDS * sizeof *table);
    tl_baseline_add(arena, &profile->cpu_baseline, "serial",
                    time_probe(serial_probe, table, CLOCK_THREAD_CPUTIME_ID));
    tl_baseline_add(arena, &profile->cpu_baseline, "parallel",
                    time_probe(parallel_probe, table, CLOCK_THREAD_CPUTIME_ID));
    tl_unmap(table, TABLE_WORDS * sizeof *table);
    return arena->failed ? -ENOMEM : 0;
}

/* Under the translator the probes would time it, not the machine. */
void tl_baseline_probe(void)
{
    tl_arena scratch = {0};
    tl_run_profile probes = {0};
    bool is_native = !tl_exact_is_counting();
    if (is_native && tl_baseline_measure(&scratch, &probes) == 0) {
        TL_HOLD(&lock);
        tl_baseline_merge(&kept_arena, &kept, &probes.cpu_baseline);
    }
    tl_arena_free(&scratch);
}

void tl_baseline_add_to_run(tl_run *run)
{
    TL_HOLD(&lock);
    tl_baseline_merge(&run->arena, &run->profile.cpu_baseline, &kept);
    const char *unsteady = tl_baseline_warning(&run->arena, &run->profile, NULL);
    if (unsteady && !tl_variable_get(TL_TALLY_RECORD)) /* which warns once for all its processes */
        TL_APPEND(&run->arena, &run->warnings, unsteady);
}

void tl_baseline_forget(void)
{
    TL_HOLD(&lock);
    tl_arena_free(&kept_arena);
    kept = (tl_baseline){0};
}

void tl_baseline_in_child(void)
{
    tl_lock_renew(&lock);
    tl_baseline_forget();
}

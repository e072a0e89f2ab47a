/* Runs a benchmark on several threads at once.
 *
 * Each thread has a tally_bench and a stopwatch of its own, so it can pause without the others, and
 * its waits for them are not counted. The threads meet before and after each batch. The last to
 * arrive drives the loop of the whole benchmark's tally_bench, which decides their steps. */
#include "core/base/monotonic.h"
#include "core/exact/client.h"
#include "runtime/bench/body.h"
#include <math.h>
#include <pthread.h>

typedef struct thread_team {
    tally_bench *whole;
    unsigned size;
    pthread_mutex_t lock; /* over everything here, and `whole` */
    pthread_cond_t released;
    unsigned present, waiting; /* threads that have not returned, and those at the barrier */
    uint64_t meetings;
    uint64_t steps; /* for each thread to take now; 0 when the loop is over */
    /* About the present batch. */
    uint64_t most_taken, first_start_ns, last_end_ns;
    double measured_ns, paused_ns; /* summed over the threads */
} thread_team;

typedef struct teammate {
    tl_driver driver;
    thread_team *team;
    tally_bench bench;
    tl_stopwatch stopwatch;
    uint64_t steps, started_ns;
} teammate;

/* The time is from the first thread's start to the last one's end, less the mean of their pauses.
 * The threads' own times would leave out their waits for a processor. */
static void end_batch(thread_team *team)
{
    double elapsed_ns = (double)(team->last_end_ns - team->first_start_ns);
    double ns = team->whole->benchmark->about.manual_time
                    ? team->measured_ns / team->size
                    : elapsed_ns - team->paused_ns / team->size;
    tl_stopwatch_replace(team->whole->stopwatch, TL_TIME_SLOT, ns);
    if (team->most_taken > team->steps)
        tally_loop_extend(team->whole, team->most_taken - team->steps);
    team->steps = tally_loop_next(team->whole);
}

static void release_if_all_wait(thread_team *team)
{
    if (!team->waiting || team->waiting < team->present)
        return;
    if (team->whole->stage == TL_BEFORE_LOOP)
        team->steps = tally_loop_begin(team->whole);
    else
        end_batch(team);
    team->waiting = 0;
    team->most_taken = team->last_end_ns = 0;
    team->first_start_ns = UINT64_MAX;
    team->measured_ns = team->paused_ns = 0;
    team->meetings++;
    pthread_cond_broadcast(&team->released);
}

/* The translator's counting is suspended meanwhile, to keep our own code out of the profile. */
static void enter(thread_team *team)
{
    tl_exact_suspend();
    pthread_mutex_lock(&team->lock);
}

static void leave(thread_team *team)
{
    pthread_mutex_unlock(&team->lock);
    tl_exact_resume();
}

static void wait_for_others(teammate *me)
{
    thread_team *team = me->team;
    uint64_t meeting = team->meetings;
    team->waiting++;
    release_if_all_wait(team);
    while (team->meetings == meeting)
        pthread_cond_wait(&team->released, &team->lock);
    me->steps = team->steps;
}

static void set_up(tl_driver *driver)
{
    teammate *me = (teammate *)driver;
    enter(me->team);
    if (me->bench.fixed_batch)
        me->team->whole->fixed_batch = me->bench.fixed_batch;
    wait_for_others(me);
    leave(me->team);
    me->bench.fixed_batch = me->bench.batch_left = 0;
    me->bench.length = tally_steps(me->team->whole);
    tl_stopwatch_clear(&me->stopwatch);
}

static uint64_t wanted(tl_driver *driver)
{
    teammate *me = (teammate *)driver;
    me->started_ns = tl_monotonic_ns();
    return me->steps;
}

/* The process's CPU time is already in the whole benchmark's stopwatch. */
static bool is_summed(const tally_bench *whole, unsigned slot)
{
    bool is_cpu_time =
        tl_meter_metrics(whole->stopwatch->meter)->at[slot].source == TL_FROM_CPU_TIME;
    return slot != TL_TIME_SLOT && tl_stopwatch_is_per_thread(whole->stopwatch, slot) &&
           (!is_cpu_time || whole->benchmark->about.thread_cpu_time);
}

static bool taken(tl_driver *driver, uint64_t steps, TL_UNUSED bool can_go_on)
{
    uint64_t now_ns = tl_monotonic_ns();
    teammate *me = (teammate *)driver;
    thread_team *team = me->team;
    enter(team);
    double totals[TALLY_MAX_METRICS];
    tl_stopwatch_take(&me->stopwatch, totals, NULL);
    for (unsigned slot = 0; slot < me->stopwatch.count; slot++)
        if (is_summed(team->whole, slot))
            tl_stopwatch_replace(team->whole->stopwatch, slot, totals[slot]);
    team->most_taken = TL_MAX(team->most_taken, steps);
    team->first_start_ns = TL_MIN(team->first_start_ns, me->started_ns);
    team->last_end_ns = TL_MAX(team->last_end_ns, now_ns);
    team->measured_ns += totals[TL_TIME_SLOT];
    team->paused_ns += (double)(now_ns - me->started_ns) - totals[TL_TIME_SLOT];
    wait_for_others(me);
    leave(team);
    return me->steps > 0;
}

/* A thread that has ended its benchmark ends the others' too, when they next meet. */
static void depart(thread_team *team, const tally_bench *b)
{
    enter(team);
    if (b->failed)
        tally_fail(team->whole, "%s", b->message);
    else if (b->skipped)
        tally_skip(team->whole, "%s", b->message);
    else
        tl_body_merge_report(team->whole, b);
    team->present--;
    release_if_all_wait(team);
    leave(team);
}

static void run_teammate(void *ctx, int index)
{
    thread_team *team = ctx;
    const tally_bench *whole = team->whole;
    teammate me = {.driver = {.wanted = wanted, .taken = taken, .set_up = set_up}, .team = team};
    me.bench = (tally_bench){.stopwatch = &me.stopwatch,
                             .driver = &me.driver,
                             .benchmark = whole->benchmark,
                             .thread_index = (unsigned)index,
                             .is_teammate = true,
                             .length = whole->length,
                             .fixed_batch = whole->benchmark->fixed_batch,
                             .report.size = NAN,
                             .bytes = NAN,
                             .items = NAN};
    tally_error err;
    if (tl_stopwatch_open_for_thread(&me.stopwatch, whole->stopwatch, &err) == 0) {
        tl_body_calibrate(&me.stopwatch);
        tl_body_run(&me.bench);
    } else {
        tally_fail(&me.bench, "%s", err.message);
    }
    depart(team, &me.bench);
    tl_stopwatch_close(&me.stopwatch);
    tl_arena_free(&me.bench.report_arena);
}

typedef struct started_thread {
    pthread_t id;
    thread_team *team;
    int index;
    bool runs;
} started_thread;

static void *thread_main(void *ctx)
{
    const started_thread *thread = ctx;
    run_teammate(thread->team, thread->index);
    return NULL;
}

static void run_on_own_threads(thread_team *team)
{
    tl_arena arena = {0};
    started_thread *threads = tl_arena_alloc(&arena, team->size, sizeof *threads);
    for (unsigned i = 1; i < team->size; i++) {
        int code = ENOMEM;
        if (threads) {
            threads[i] = (started_thread){.team = team, .index = (int)i};
            code = pthread_create(&threads[i].id, NULL, thread_main, &threads[i]);
            threads[i].runs = !code;
        }
        if (code) {
            tally_bench absent = {0};
            tally_fail(&absent, "cannot start %u threads: %s; raise the limits in `ulimit -a`",
                       team->size, tl_strerror(code));
            depart(team, &absent);
        }
    }
    run_teammate(team, 0);
    for (unsigned i = 1; threads && i < team->size; i++)
        if (threads[i].runs)
            pthread_join(threads[i].id, NULL);
    tl_arena_free(&arena);
}

void tl_team_run(tally_bench *whole)
{
    const tl_benchmark *benchmark = whole->benchmark;
    thread_team team = {.whole = whole,
                        .size = tally_threads(whole),
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .released = PTHREAD_COND_INITIALIZER,
                        .present = tally_threads(whole)};
    whole->stopwatch->threads = team.size;
    whole->bytes = whole->items = NAN;
    if (benchmark->run_threads)
        benchmark->run_threads(benchmark->ctx, (int)team.size, run_teammate, &team);
    else
        run_on_own_threads(&team);
    pthread_cond_destroy(&team.released);
    pthread_mutex_destroy(&team.lock);
}

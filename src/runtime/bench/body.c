#include "runtime/bench/body.h"

#include "core/base/format.h"
#include <math.h>

/* What a benchmark's source calls things, for messages about their misuse. */
typedef struct source_words {
    const char *loop, *pause, *resume, *give_up, *other_loop;
} source_words;

static const source_words *words(const tally_bench *b)
{
    static const source_words ours = {"TALLY_LOOP", "tally_pause", "tally_resume",
                                      "tally_fail or tally_skip", "do it tally_steps(b) times"},
                              googles = {"`for (auto _ : state)`", "PauseTiming", "ResumeTiming",
                                         "SkipWithError", "use KeepRunning"};
    return b->benchmark->about.google ? &googles : &ours;
}

/* The first message is kept, since later failures usually follow from it. */
TL_PRINTF(3, 0)
static void end_with(tally_bench *b, bool *outcome, const char *format, va_list args)
{
    TL_KEEP_ERRNO;
    if (tl_body_has_ended(b))
        return;
    *outcome = true;
    if (!format || !tl_vformat(b->message, sizeof b->message, format, args))
        tl_format(b->message, sizeof b->message, "no reason given");
}

void tally_fail(tally_bench *b, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    end_with(b, &b->failed, format, args);
    va_end(args);
}

void tally_skip(tally_bench *b, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    end_with(b, &b->skipped, format, args);
    va_end(args);
}

void tally_pause(tally_bench *b)
{
    if (TL_LIKELY(b->measuring && !b->paused))
        tl_stopwatch_stop(b->stopwatch);
    if (b->paused)
        tally_fail(b, "%s was called while already paused; call %s in between", words(b)->pause,
                   words(b)->resume);
    b->paused = true;
}

void tally_resume(tally_bench *b)
{
    if (TL_UNLIKELY(!b->paused)) {
        tally_fail(b, "%s was called without a pause; call %s first", words(b)->resume,
                   words(b)->pause);
        return;
    }
    b->paused = false;
    if (TL_LIKELY(b->measuring))
        tl_stopwatch_start(b->stopwatch);
}

static void start_measuring(tally_bench *b)
{
    b->measuring = true;
    if (!b->paused)
        tl_stopwatch_start(b->stopwatch);
}

static void stop_measuring(tally_bench *b)
{
    if (b->measuring && !b->paused)
        tl_stopwatch_stop(b->stopwatch);
    b->measuring = false;
}

static uint64_t give_steps(tally_bench *b)
{
    if (b->surplus) {
        b->steps = b->loop_left;
        return b->steps;
    }
    uint64_t steps = b->batch_left ? b->batch_left : b->driver->wanted(b->driver);
    steps = b->loop_left ? TL_MIN(steps, b->loop_left) : steps;
    b->steps = b->driver->one_at_a_time ? 1 : steps;
    b->batch_left -= b->batch_left ? b->steps : 0;
    return b->steps;
}

uint64_t tally_steps(tally_bench *b)
{
    if (b->length)
        return b->fixed_batch ? b->fixed_batch : b->length;
    if (b->asked || b->stage != TL_BEFORE_LOOP)
        return b->asked ? b->asked : b->steps;
    /* Until a call has returned, a TALLY_LOOP may yet follow. */
    if (b->fixed_batch && (b->uses_loop || !b->has_returned))
        b->asked = b->fixed_batch;
    else
        b->asked = b->driver->one_at_a_time && !b->uses_loop ? 1 : b->driver->wanted(b->driver);
    /* What came before cannot depend on the steps, and would only add noise. */
    if (!b->uses_loop && !b->measuring)
        start_measuring(b);
    return b->asked;
}

void tally_batch(tally_bench *b, uint64_t steps)
{
    if (!steps || b->stage != TL_BEFORE_LOOP || b->asked)
        tally_fail(b, "tally_batch takes at least 1 step, and comes before TALLY_LOOP and "
                      "tally_steps; move it to the top");
    b->fixed_batch = steps;
}

uint64_t tally_loop_begin(tally_bench *b)
{
    TL_KEEP_ERRNO;
    stop_measuring(b);
    if (b->stage != TL_BEFORE_LOOP)
        tally_fail(b, "it has a second %s; give each loop a benchmark of its own", words(b)->loop);
    if (b->paused)
        tally_fail(b, "it entered %s while paused; set-up outside the loop needs no pause",
                   words(b)->loop);
    if (tl_body_has_ended(b))
        return 0;
    b->uses_loop = true;
    b->stage = TL_IN_LOOP;
    b->batch_left = b->asked ? b->asked : b->fixed_batch;
    b->loop_left = b->fixed_batch || b->is_teammate ? 0 : b->length;
    b->driver->set_up(b->driver);
    uint64_t steps = give_steps(b);
    b->stopwatch->loops++;
    start_measuring(b);
    return steps;
}

/* Hands the steps to the driver, and returns whether the loop goes on. One whose length was
 * promised goes on to the end, even if the driver has had enough. */
static bool hand_over(tally_bench *b)
{
    if (b->benchmark->about.manual_time)
        tl_stopwatch_replace(b->stopwatch, TL_TIME_SLOT, 0);
    if (!b->loop_left) {
        bool one_batch = b->fixed_batch || b->asked;
        return b->driver->taken(b->driver, b->steps, !one_batch || b->batch_left);
    }
    b->loop_left -= TL_MIN(b->loop_left, b->steps);
    b->surplus = b->surplus || !b->driver->taken(b->driver, b->steps, b->loop_left > 0);
    return b->loop_left > 0;
}

TL_NOINLINE static bool end_steps(tally_bench *b)
{
    TL_KEEP_ERRNO;
    if (b->paused)
        tally_fail(b, "a step of %s ended while paused; call %s before its end", words(b)->loop,
                   words(b)->resume);
    b->report.steps += b->stage == TL_IN_LOOP ? b->steps : 0;
    if (tl_body_has_ended(b) || b->stage != TL_IN_LOOP || !hand_over(b)) {
        b->stage = TL_AFTER_LOOP;
        return false;
    }
    give_steps(b);
    return true;
}

uint64_t tally_loop_next(tally_bench *b)
{
    stop_measuring(b);
    if (!end_steps(b))
        return 0;
    if (TL_LIKELY(!b->surplus))
        start_measuring(b);
    return b->steps;
}

void tally_loop_extend(tally_bench *b, uint64_t extra)
{
    b->steps += extra;
    b->batch_left -= TL_MIN(b->batch_left, extra);
}

void tally_manual_time(tally_bench *b, double seconds)
{
    if (TL_LIKELY(b->stage == TL_IN_LOOP && b->benchmark->about.manual_time))
        tl_stopwatch_replace(b->stopwatch, TL_TIME_SLOT, seconds * 1e9);
    else if (b->benchmark->about.manual_time)
        tally_fail(b, "it gave a manual time outside %s; give one in each step", words(b)->loop);
    else if (!b->benchmark->about.google) /* where one function may be registered both ways */
        tally_fail(b, "tally_manual_time needs a family with TALLY_BENCH_MANUAL_TIME; add that");
}

static void check_return(tally_bench *b)
{
    const source_words *say = words(b);
    if (b->paused)
        tally_fail(b, "it returned while paused; call %s first", say->resume);
    if (b->stage == TL_IN_LOOP)
        tally_fail(b, "it left %s early; let the loop finish, or call %s before leaving", say->loop,
                   say->give_up);
    if (b->stage == TL_BEFORE_LOOP && b->length && !b->benchmark->about.google)
        tally_fail(b, "it never loops; with threads or TALLY_BENCH_WHOLE_LOOP, use TALLY_LOOP");
    if (b->stage == TL_BEFORE_LOOP && (b->uses_loop || !b->asked))
        tally_fail(b, "it never loops; put the work in %s, or %s", say->loop, say->other_loop);
    if (!b->uses_loop && b->benchmark->about.manual_time)
        tally_fail(b, "manual time needs TALLY_LOOP; put the work in one");
    if (!b->uses_loop && b->fixed_batch == 1)
        tally_fail(b, "tally_steps needs a long run and a short one; use a batch of 2 or more");
}

static bool needs_team(const tl_benchmark *benchmark)
{
    return benchmark->about.threads > 1 || benchmark->run_threads;
}

void tl_body_run(tally_bench *b)
{
    if (b->driver->one_at_a_time && !b->uses_loop) /* a whole call is the step */
        start_measuring(b);
    if (needs_team(b->benchmark) && !b->is_teammate)
        tl_team_run(b);
    else
        b->benchmark->fn(b);
    stop_measuring(b);
    check_return(b);
    b->has_returned = true;
    if (!tl_body_has_ended(b) && !b->uses_loop) {
        b->report.steps = b->asked;
        b->driver->taken(b->driver, b->asked, false);
    }
}

void tl_body_call(tally_bench *b)
{
    const tl_benchmark *benchmark = b->benchmark;
    b->stage = TL_BEFORE_LOOP;
    b->paused = b->measuring = b->surplus = false;
    b->asked = b->batch_left = 0;
    bool is_settled = benchmark->whole_loop || needs_team(benchmark);
    b->length = is_settled ? b->driver->planned(b->driver) : 0;
    tl_arena_reuse(&b->report_arena);
    b->report = (tl_call_report){.size = NAN};
    if (benchmark->set_up)
        benchmark->set_up(b);
    if (tl_body_has_ended(b))
        return;
    tl_body_run(b);
    if (benchmark->tear_down)
        benchmark->tear_down(b);
}

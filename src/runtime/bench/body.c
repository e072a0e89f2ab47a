#include "runtime/bench/body.h"

#include "core/base/format.h"

static bool has_ended(const tally_bench *b)
{
    return b->failed || b->skipped;
}

/* The first message is kept, since later failures usually follow from it. */
TL_PRINTF(3, 0)
static void end_with(tally_bench *b, bool *outcome, const char *format, va_list args)
{
    TL_KEEP_ERRNO;
    if (has_ended(b))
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
        tally_fail(b, "tally_pause was called while already paused; call tally_resume in between");
    b->paused = true;
}

void tally_resume(tally_bench *b)
{
    if (TL_UNLIKELY(!b->paused)) {
        tally_fail(b, "tally_resume was called without a pause; call tally_pause first");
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
    uint64_t steps = b->batch_left ? b->batch_left : b->driver->wanted(b->driver);
    b->steps = b->driver->one_at_a_time ? 1 : steps;
    b->batch_left -= b->batch_left ? b->steps : 0;
    return b->steps;
}

uint64_t tally_steps(tally_bench *b)
{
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
        tally_fail(b, "it has a second TALLY_LOOP; give each loop a benchmark of its own");
    if (b->paused)
        tally_fail(b, "it entered TALLY_LOOP while paused; set-up outside the loop needs no pause");
    if (has_ended(b))
        return 0;
    b->uses_loop = true;
    b->stage = TL_IN_LOOP;
    b->batch_left = b->asked ? b->asked : b->fixed_batch;
    b->driver->set_up(b->driver);
    uint64_t steps = give_steps(b);
    b->stopwatch->loops++;
    start_measuring(b);
    return steps;
}

TL_NOINLINE static bool end_steps(tally_bench *b)
{
    TL_KEEP_ERRNO;
    if (b->paused)
        tally_fail(b, "a step of TALLY_LOOP ended while paused; call tally_resume before its end");
    bool one_batch = b->fixed_batch || b->asked;
    if (has_ended(b) || b->stage != TL_IN_LOOP ||
        !b->driver->taken(b->driver, b->steps, !one_batch || b->batch_left)) {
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
    start_measuring(b);
    return b->steps;
}

static void check_return(tally_bench *b)
{
    if (b->paused)
        tally_fail(b, "it returned while paused; call tally_resume first");
    if (b->stage == TL_IN_LOOP)
        tally_fail(b, "it left TALLY_LOOP early; let the loop finish, or call tally_fail or "
                      "tally_skip before leaving");
    if (b->stage == TL_BEFORE_LOOP && (b->uses_loop || !b->asked))
        tally_fail(b,
                   "it never loops; put the work in TALLY_LOOP(b), or do it tally_steps(b) times");
    if (!b->uses_loop && b->fixed_batch == 1)
        tally_fail(b, "tally_steps needs a long run and a short one; use a batch of 2 or more");
}

void tl_body_call(tally_bench *b)
{
    b->stage = TL_BEFORE_LOOP;
    b->paused = b->measuring = false;
    b->asked = b->batch_left = 0;
    if (b->driver->one_at_a_time && !b->uses_loop) /* a whole call is the step */
        start_measuring(b);
    b->benchmark->fn(b);
    stop_measuring(b);
    check_return(b);
    b->has_returned = true;
    if (!has_ended(b) && !b->uses_loop)
        b->driver->taken(b->driver, b->asked, false);
}

uint64_t tally_arg(const tally_bench *b)
{
    return b->benchmark->arg;
}

void *tally_ctx(const tally_bench *b)
{
    return b->benchmark->ctx;
}

void tally_bytes(tally_bench *b, uint64_t bytes_per_step)
{
    b->bytes = (double)bytes_per_step;
}

void tally_items(tally_bench *b, uint64_t items_per_step)
{
    b->items = (double)items_per_step;
}

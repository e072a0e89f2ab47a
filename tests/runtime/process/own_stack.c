#include "runtime/process/own_stack.h"
#include "runtime/process/stack_use.h"
#include "support/unit.h"
#include <execinfo.h>
#include <signal.h>
#include <stdatomic.h>

static _Atomic int overwritten, handled;

/* Fills a large frame, nests, and checks that nobody else has written to it. */
static void fill_and_nest(void *depth)
{
    volatile uintptr_t words[8192];
    for (size_t i = 0; i < TL_COUNT(words); i += 64)
        words[i] = (uintptr_t)pthread_self() + (uintptr_t)depth;
    if (depth && !tl_on_own_stack(TL_STACK_UNMASKED, fill_and_nest, (void *)((uintptr_t)depth - 1)))
        overwritten++;
    for (size_t i = 0; i < TL_COUNT(words); i += 64)
        overwritten += words[i] != (uintptr_t)pthread_self() + (uintptr_t)depth;
}

static void nest_past_the_pools_size(void)
{
    overwritten += !tl_on_own_stack(TL_STACK_USUAL, fill_and_nest, (void *)100);
}

TEST(a_first_call_takes_little_of_the_callers_stack)
{
    size_t used = measure_stack(nest_past_the_pools_size).used;
    assert_int_equal(overwritten, 0);
    assert_in_range(used, 16, 400);
}

static void *nest_often(void *unused)
{
    for (int i = 0; i < 2000; i++)
        overwritten += !tl_on_own_stack(TL_STACK_UNMASKED, fill_and_nest, (void *)2);
    return unused;
}

TEST(threads_never_share_a_stack)
{
    pthread_t threads[8];
    for (size_t i = 0; i < TL_COUNT(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, nest_often, NULL), 0);
    for (size_t i = 0; i < TL_COUNT(threads); i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(overwritten, 0);
}

static void count_signal(TL_UNUSED int number)
{
    handled++;
}

static void raise_and_look(void *seen)
{
    raise(SIGUSR1);
    *(int *)seen = handled;
}

TEST(a_signal_waits_until_we_are_back)
{
    int seen = -1;
    signal(SIGUSR1, count_signal);
    assert_true(tl_on_own_stack(TL_STACK_LARGE, raise_and_look, &seen));
    assert_int_equal(seen, 0);
    assert_int_equal(handled, 1);
}

static void find_outermost_frame(void *outermost)
{
    void *frames[64];
    *(void **)outermost = frames[backtrace(frames, TL_COUNT(frames)) - 1];
}

TEST(an_unwinder_gets_back_to_the_caller)
{
    void *direct, *switched;
    find_outermost_frame(&direct);
    assert_true(tl_on_own_stack(TL_STACK_USUAL, find_outermost_frame, &switched));
    assert_ptr_equal(switched, direct);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_first_call_takes_little_of_the_callers_stack),
        cmocka_unit_test(threads_never_share_a_stack),
        cmocka_unit_test(a_signal_waits_until_we_are_back),
        cmocka_unit_test(an_unwinder_gets_back_to_the_caller),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

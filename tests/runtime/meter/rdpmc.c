/* The real rdpmc instruction. With no real event mapped it traps, and a handler plays the PMU. */
#include "runtime/meter/cpu.h"
#include "runtime/meter/fake_kernel.h"
#include "runtime/meter/meters.h"
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <ucontext.h>

#define HALF (UINT64_C(1) << 47)

static volatile uint64_t registers[8];
static volatile unsigned traps, rewrites;

static void play_pmu(TL_UNUSED int number, TL_UNUSED siginfo_t *info, void *context)
{
    greg_t *cpu = ((ucontext_t *)context)->uc_mcontext.gregs;
    if (memcmp((const void *)cpu[REG_RIP], "\x0f\x33", 2) != 0)
        abort();
    size_t counter = (uint32_t)cpu[REG_RCX] % 8;
    cpu[REG_RAX] = (uint32_t)registers[counter];
    cpu[REG_RDX] = (uint32_t)(registers[counter] >> 32);
    cpu[REG_RIP] += 2;
    traps++;
    if (rewrites) { /* as if an interrupt came now, and the kernel moved the count to the offset */
        rewrites--;
        kernel.events[counter].page.offset += (int64_t)registers[counter];
        kernel.events[counter].page.lock += 2;
        registers[counter] = 0;
    }
}

static void catch_traps(void)
{
    struct sigaction action = {.sa_sigaction = play_pmu, .sa_flags = SA_SIGINFO};
    sigaction(SIGSEGV, &action, NULL);
    sigaction(SIGILL, &action, NULL);
}

static tally_meter *open_trapped(const char *metrics, unsigned flags)
{
    catch_traps(); /* cmocka installs its own handlers around each test */
    kernel.user_reads = true;
    for (size_t i = 0; i < TL_COUNT(registers); i++)
        registers[i] = 0;
    tally_meter *meter = must_open(metrics, flags);
    traps = rewrites = kernel.reads = 0;
    return meter;
}

TEST(each_counter_is_read_by_rdpmc_with_no_system_call)
{
    const char *lists[] = {"r1,r2", "r1,r2,time"}; /* the short cut, and the general way */
    for (size_t i = 0; i < TL_COUNT(lists); i++) {
        tally_meter *meter = open_trapped(lists[i], 0);
        assert_string_equal(tally_meter_how(meter, 0), "rdpmc");
        registers[0] = 1000;
        registers[1] = UINT64_C(5) << 32;
        assert_counted(meter, 0, 1000);
        assert_counted(meter, 1, UINT64_C(5) << 32);
        assert_int_equal(traps, 4);
        assert_int_equal(kernel.reads, 0);
        tally_meter_close(meter);
    }
}

TEST(a_counter_that_wraps_keeps_counting)
{
    tally_meter *meter = open_trapped("r1", TALLY_NO_SYSCALL);
    fake_find(1)->page.offset = 1000;
    registers[0] = 2 * HALF - 10;
    tally_meter_reset(meter);
    registers[0] = 15;
    assert_counted(meter, 0, 25);
    assert_int_equal(kernel.reads, 0);
    tally_meter_close(meter);
}

TEST(readings_by_rdpmc_and_by_read_subtract)
{
    tally_meter *meter = open_trapped("r1", 0);
    fake_event *event = fake_find(1);
    event->page.offset = HALF - 1;
    event->page.cap_user_time = 1;
    registers[0] = HALF + 1001;
    assert_counted(meter, 0, 1000);
    tally_meter_reset(meter);
    event->page.index = 0;
    event->value = 1500;
    assert_counted(meter, 0, 500);
    assert_int_equal(kernel.reads, 1);
    tally_meter_close(meter);
}

TEST(a_page_rewritten_during_a_read_is_read_again)
{
    tally_meter *meter = open_trapped("r1", 0);
    registers[0] = 700;
    rewrites = 1;
    assert_counted(meter, 0, 700);
    assert_int_equal(traps, 2);
    rewrites = 1000;
    fake_find(1)->value = 900;
    assert_counted(meter, 0, 900);
    assert_in_range(traps, 3, 20);
    tally_meter_close(meter);
}

TEST(stale_times_are_brought_up_to_date_before_scaling)
{
    tally_meter *meter = open_trapped("r1", 0);
    fake_event *event = fake_find(1);
    registers[0] = event->value = 100;
    event->page.time_enabled = 1001;
    event->page.time_running = 1;
    fake_advance(1, 0, 2000, 1000);
    assert_int_equal(read_one(meter, 0).value, 200);
    assert_int_equal(kernel.reads, 1);
    tally_meter_close(meter);

    meter = open_trapped("r1", 0);
    event = fake_find(1);
    registers[0] = 100;
    event->page.time_enabled = 1001;
    event->page.time_running = 1;
    event->page.cap_user_time = 1;
    event->page.time_offset = 3000; /* and a multiplier of 0, so that the real TSC has no say */
    assert_int_equal(read_one(meter, 0).value, 100 * 4000 / 3000);
    assert_int_equal(kernel.reads, 0);
    tally_meter_close(meter);
}

TEST(no_syscall_gives_missing_rather_than_ask_the_kernel)
{
    tally_meter *meter = open_trapped("r1", TALLY_NO_SYSCALL);
    fake_find(1)->page.index = 0;
    assert_missing(meter, 0, "lost its counter");
    fake_find(1)->page.index = 1;
    assert_missing(meter, 0, "lost its counter");
    assert_int_equal(kernel.reads, 0);
    tally_meter_reset(meter);
    registers[0] = 3;
    assert_counted(meter, 0, 3);
    tally_meter_close(meter);
}

static void *read_elsewhere(void *meter)
{
    tally_value value;
    tally_meter_read(meter, &value, 1);
    return (void *)(uintptr_t)value.value;
}

TEST(another_thread_does_not_read_its_own_processors_counter)
{
    tally_meter *meter = open_trapped("r1", 0);
    fake_find(1)->value = 12;
    pthread_t thread;
    void *seen;
    pthread_create(&thread, NULL, read_elsewhere, meter);
    pthread_join(thread, &seen);
    assert_int_equal((uintptr_t)seen, 12);
    assert_int_equal(traps, 0);
    tally_meter_close(meter);
}

int main(void)
{
    catch_traps();
    tl_cpu_counter(1);
    if (!traps) {
        puts("skipped: rdpmc does not trap here, so meter_native reads the real counters instead");
        return 77;
    }
    const struct CMUnitTest tests[] = {
        FAKE(each_counter_is_read_by_rdpmc_with_no_system_call),
        FAKE(a_counter_that_wraps_keeps_counting),
        FAKE(readings_by_rdpmc_and_by_read_subtract),
        FAKE(a_page_rewritten_during_a_read_is_read_again),
        FAKE(stale_times_are_brought_up_to_date_before_scaling),
        FAKE(no_syscall_gives_missing_rather_than_ask_the_kernel),
        FAKE(another_thread_does_not_read_its_own_processors_counter),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

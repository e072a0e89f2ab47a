/* Processors whose counters need special handling, against a fake kernel. Where rdpmc traps, a
 * handler plays the PMU and reads from user space are on; elsewhere they go through read(). */
#include "runtime/meter/cpu.h"
#include "runtime/meter/fake_kernel.h"
#include "runtime/meter/meter.h"
#include "runtime/meter/meters.h"
#include <signal.h>
#include <ucontext.h>

enum { P_CORE = PERF_TYPE_RAW, E_CORE = 10, LITTLE = 8, BIG = 9, MILLION = 1000000 };

static volatile unsigned traps;

#ifdef __x86_64__
static void play_pmu(TL_UNUSED int number, TL_UNUSED siginfo_t *info, void *context)
{
    greg_t *cpu = ((ucontext_t *)context)->uc_mcontext.gregs;
    if (memcmp((const void *)cpu[REG_RIP], "\x0f\x33", 2) != 0)
        abort();
    const fake_event *event = &kernel.events[(uint32_t)cpu[REG_RCX]];
    uint64_t count = event->value - (uint64_t)event->page.offset;
    cpu[REG_RAX] = (uint32_t)count;
    cpu[REG_RDX] = (uint32_t)(count >> 32);
    cpu[REG_RIP] += 2;
    traps++;
}
#endif

static void allow_user_reads(void)
{
    traps = 0;
#ifdef __x86_64__
    struct sigaction action = {.sa_sigaction = play_pmu, .sa_flags = SA_SIGINFO};
    sigaction(SIGSEGV, &action, NULL);
    sigaction(SIGILL, &action, NULL);
    tl_cpu_counter(1);
#endif
    kernel.user_reads = traps;
    traps = 0;
}

static void be_hybrid_intel(void)
{
    allow_user_reads();
    kernel.here = kernel.pmus[0] = P_CORE;
    kernel.lacks_l1d_misses = kernel.pmus[1] = E_CORE;
    fake_sysfs("cpu_core/type", "4");
    fake_sysfs("cpu_core/cpus", "0-7");
    fake_sysfs("cpu_core/format/event", "config:0-7");
    fake_sysfs("cpu_core/format/umask", "config:8-15");
    fake_sysfs("cpu_core/events/slots", "event=0x00,umask=0x4");
    fake_sysfs("cpu_core/events/topdown-retiring", "event=0x00,umask=0x80");
    fake_sysfs("cpu_core/events/topdown-be-bound", "event=0x00,umask=0x83");
    fake_sysfs("cpu_atom/type", "10");
    fake_sysfs("cpu_atom/cpus", "8-15");
}

static void run_on(uint32_t pmu, uint64_t ns)
{
    fake_switch_to(pmu);
    fake_run(ns);
}

/* Each interval is read as a span reads it, and the whole as a meter does. */
TEST(however_a_thread_moves_between_core_types_their_counts_add_up)
{
    be_hybrid_intel();
    uint64_t seed = 12;
    for (int round = 0; round < 200; round++) {
        kernel.hides_clock = round % 2;
        tally_meter *meter = must_open("instructions,r1a", 0);
        uint64_t whole = 0;
        for (int interval = 0; interval < 5; interval++) {
            tl_raw begin[2] = {0}, end[2] = {0}, sum[2] = {0};
            uint64_t work = 0;
            tl_meter_begin(meter, begin);
            for (uint64_t steps = 1 + next_random(&seed) % 3; steps--;) {
                uint64_t ns = 1 + next_random(&seed) % MILLION;
                if (next_random(&seed) % 2)
                    fake_switch_to(next_random(&seed) % 2 ? P_CORE : E_CORE);
                fake_run(ns);
                work += ns;
            }
            tl_meter_end(meter, end);
            tl_meter_add(meter, begin, end, sum);
            tally_value values[2];
            tl_meter_values(meter, sum, values, 2);
            assert_true(values[0].quality == TALLY_COUNTED && values[1].quality == TALLY_COUNTED);
            assert_int_equal(values[0].value, work);
            assert_int_equal(values[1].value, work);
            whole += work;
        }
        assert_counted(meter, 0, whole);
        tally_meter_close(meter);
    }
    assert_int_equal(traps > 0, kernel.user_reads);
}

TEST(an_event_of_one_core_type_is_counted_there_alone)
{
    be_hybrid_intel();
    const char *lists[] = {"cpu_core/event=0xd1,umask=0x20/,instructions",
                           "L1-dcache-load-misses,instructions",
                           "cpu_core/cache-misses/,instructions"};
    for (size_t i = 0; i < TL_COUNT(lists); i++) {
        tally_meter *meter = must_open(lists[i], 0);
        run_on(E_CORE, 3 * MILLION);
        assert_missing(meter, 0, "only some of this processor's cores");
        run_on(P_CORE, MILLION);
        assert_int_equal(read_one(meter, 0).value, MILLION);
        assert_int_equal(read_one(meter, 0).quality, TALLY_SCALED);
        assert_near(read_one(meter, 0).coverage, 0.25, 0);
        assert_counted(meter, 1, 4 * MILLION);
        tally_meter_reset(meter);
        fake_run(MILLION);
        assert_counted(meter, 0, MILLION);
        tally_meter_close(meter);
    }
}

TEST(a_ratios_halves_cover_the_same_core_types)
{
    be_hybrid_intel();
    tally_meter *meter = must_open("L1-dcache-miss-rate", 0);
    run_on(E_CORE, MILLION);
    run_on(P_CORE, MILLION);
    assert_near(read_one(meter, 0).real, 1, 0);
    tally_meter_close(meter);
}

TEST(events_of_different_core_types_in_braces_are_parted)
{
    be_hybrid_intel();
    tally_meter *meter = must_open("{cpu_core/config=7/,cpu_atom/config=9/}", 0);
    run_on(E_CORE, 300);
    run_on(P_CORE, 500);
    assert_int_equal(read_one(meter, 0).value, 500);
    assert_int_equal(read_one(meter, 1).value, 300);
    tally_meter_close(meter);
}

TEST(top_down_events_are_led_by_slots_and_read_by_the_kernel)
{
    be_hybrid_intel();
    const char *lists[] = {"topdown-retiring", "cpu_core/topdown-retiring/,cycles,topdown-be-bound",
                           "{cpu_core/topdown-retiring/,cpu_core/slots/}"};
    for (size_t i = 0; i < 2 * TL_COUNT(lists); i++) {
        tally_meter *meter = must_open(lists[i / 2], i % 2 ? TALLY_PINNED : 0);
        fake_run(MILLION);
        assert_counted(meter, 0, MILLION);
        assert_ptr_equal(fake_find(0x8000)->leader, fake_find(0x400));
        assert_string_equal(tally_meter_how(meter, 0), "read()");
        tally_meter_close(meter);
    }
}

TEST(sysfs_scales_and_units_are_applied)
{
    allow_user_reads();
    kernel.here = kernel.pmus[0] = PERF_TYPE_RAW;
    fake_sysfs("cpu/type", "4");
    fake_sysfs("cpu/events/total-slots", "config=0x3c");
    fake_sysfs("cpu/events/total-slots.scale", "4");
    fake_sysfs("cpu/events/traffic", "config=0x3d");
    fake_sysfs("cpu/events/traffic.scale", "6.103515625e-5");
    fake_sysfs("cpu/events/traffic.unit", "MiB");
    tally_meter *meter = must_open("total-slots,cpu/traffic/,cpu/config=0x3c/", 0);
    fake_run(1000);
    assert_counted(meter, 0, 4000);
    assert_counted(meter, 1, 64000);
    assert_counted(meter, 2, 1000);
    assert_string_equal(tally_meter_unit(meter, 1), "bytes");
    tally_meter_close(meter);
}

TEST(big_little_before_linux_6_6_is_counted_by_each_pmus_own_codes)
{
    allow_user_reads();
    kernel.here = kernel.pmus[0] = LITTLE;
    kernel.pmus[1] = BIG;
    kernel.refuses_extended_type = true;
    fake_sysfs("armv8_cortex_a55/type", "8");
    fake_sysfs("armv8_cortex_a55/cpus", "0-3");
    fake_sysfs("armv8_cortex_a55/events/inst_retired", "config=0x0008");
    fake_sysfs("armv8_cortex_a76/type", "9");
    fake_sysfs("armv8_cortex_a76/cpus", "4-7");
    fake_sysfs("armv8_cortex_a76/events/inst_retired", "config=0x0008");
    tally_meter *meter = must_open("instructions,bus-cycles", 0);
    run_on(LITTLE, 300);
    run_on(BIG, 500);
    assert_counted(meter, 0, 800);
    assert_missing(meter, 1, "no such event");
    tally_meter_close(meter);
}

TEST(apple_silicon_is_told_to_leave_out_guests)
{
    kernel.here = kernel.pmus[0] = LITTLE;
    kernel.needs_exclude_guest = true;
    tally_meter *meter = must_open("instructions,cycles", 0);
    fake_run(700);
    assert_counted(meter, 1, 700);
    tally_meter_close(meter);
}

TEST(the_advice_names_the_capability_that_the_level_needs)
{
    kernel.refusal = EACCES;
    const char *cases[][2] = {{"2", "CAP_PERFMON"}, {"3", "CAP_SYS_ADMIN"}, {"4", "CAP_SYS_ADMIN"}};
    for (size_t i = 0; i < TL_COUNT(cases); i++) {
        kernel.paranoid = cases[i][0];
        tally_meter *meter = must_open("cycles", 0);
        assert_missing(meter, 0, cases[i][1]);
        tally_meter_close(meter);
    }
}

TEST(counters_that_cannot_be_reopened_never_read_as_zero)
{
    tally_meter *meter = must_open("r1", 0);
    fake_find(1)->open = false;
    kernel.refusal = EMFILE;
    for (int i = 0; i < 3; i++) {
        tl_raw begin = {0}, end = {0};
        tl_meter_begin(meter, &begin);
        tl_meter_end(meter, &end);
        assert_true(begin.lapses != end.lapses);
    }
    assert_missing(meter, 0, "ulimit -n");
    tally_meter_close(meter);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FAKE(however_a_thread_moves_between_core_types_their_counts_add_up),
        FAKE(an_event_of_one_core_type_is_counted_there_alone),
        FAKE(a_ratios_halves_cover_the_same_core_types),
        FAKE(events_of_different_core_types_in_braces_are_parted),
        FAKE(top_down_events_are_led_by_slots_and_read_by_the_kernel),
        FAKE(sysfs_scales_and_units_are_applied),
        FAKE(big_little_before_linux_6_6_is_counted_by_each_pmus_own_codes),
        FAKE(apple_silicon_is_told_to_leave_out_guests),
        FAKE(the_advice_names_the_capability_that_the_level_needs),
        FAKE(counters_that_cannot_be_reopened_never_read_as_zero),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

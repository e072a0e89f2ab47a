/* Hardware counters, against a fake kernel. */
#include "runtime/meter/fake_kernel.h"
#include "runtime/meter/meter.h"
#include "runtime/meter/meters.h"

enum { CYCLES = PERF_COUNT_HW_CPU_CYCLES, INSTRUCTIONS = PERF_COUNT_HW_INSTRUCTIONS };

TEST(each_refusal_has_its_own_reason_and_time_still_works)
{
    static const struct {
        int code;
        const char *reason, *remedy;
    } cases[] = {{ENOENT, "no PMU", "exact-instructions"},
                 {EACCES, "paranoid", "sysctl"},
                 {EPERM, "seccomp", "PERFMON"},
                 {ENOSYS, "seccomp", "PERFMON"},
                 {EBUSY, "no free counter", "watchdog"},
                 {EMFILE, "descriptors", "ulimit -n"}};
    for (size_t i = 0; i < TL_COUNT(cases); i++) {
        kernel.refusal = cases[i].code;
        tally_meter *meter = must_open("time,instructions,ipc,cpu-time,page-faults", 0);
        assert_missing(meter, 1, cases[i].reason);
        assert_missing(meter, 2, cases[i].remedy);
        assert_true(read_one(meter, 0).value > 0 && read_one(meter, 3).value > 0);
        assert_string_equal(tally_meter_how(meter, 4), "getrusage()");
        assert_contains(refusal("time,cycles", TALLY_REQUIRE), "'cycles' is missing");
        tally_meter_close(meter);
    }
}

TEST(multiplexing_is_scaled_on_differences)
{
    tally_meter *meter = must_open("instructions", 0);
    fake_advance(INSTRUCTIONS, 1000, 1999, 999);
    tally_meter_reset(meter);
    fake_advance(INSTRUCTIONS, 100, 1000, 1000);
    assert_counted(meter, 0, 100);
    fake_advance(INSTRUCTIONS, 150, 3000, 0);
    tally_value scaled = read_one(meter, 0);
    assert_int_equal(scaled.quality, TALLY_SCALED);
    assert_int_equal(scaled.value, 1000);
    assert_near(scaled.coverage, 0.25, 0);
    tally_meter_close(meter);
}

TEST(scaling_does_not_overflow_over_long_runs)
{
    tally_meter *meter = must_open("instructions", 0);
    fake_advance(INSTRUCTIONS, (UINT64_C(1) << 55) + 1, UINT64_C(3) << 50, UINT64_C(1) << 50);
    assert_int_equal(read_one(meter, 0).value, (UINT64_C(3) << 55) + 3);
    tally_meter_close(meter);
}

TEST(a_starved_counter_is_missing_and_an_idle_one_is_zero)
{
    tally_meter *meter = must_open("instructions,cycles,ipc", 0);
    fake_advance(INSTRUCTIONS, 0, 500, 500);
    assert_counted(meter, 0, 0);
    assert_missing(meter, 2, "divided by was 0");
    tally_meter_reset(meter);
    fake_advance(INSTRUCTIONS, 0, 500, 0);
    assert_missing(meter, 0, "not counted");
    assert_missing(meter, 2, "not counted");
    tally_meter_close(meter);
}

TEST(a_group_that_opens_but_never_runs_is_split)
{
    kernel.free_counters = 2;
    tally_meter *meter = must_open("{r1,r2,r3,r4,r5}", 0);
    for (uint64_t code = 1; code <= 5; code++) {
        assert_true(fake_find(code)->leader->time_running > 0);
        fake_advance(code, code * 10, 0, 0);
    }
    for (uint64_t code = 1; code <= 5; code++)
        assert_counted(meter, code - 1, code * 10);
    tally_meter_close(meter);
    kernel.free_counters = 0;
    meter = must_open("r1", 0);
    assert_missing(meter, 0, "no free counter");
    tally_meter_close(meter);
}

TEST(groups_and_the_halves_of_ratios_stay_together)
{
    kernel.counters = 3;
    tally_meter *meter = must_open("r11,r12,instructions,{r13,r14},r15,ipc", 0);
    assert_int_equal(tally_meter_count(meter), 7);
    assert_ptr_equal(fake_find(INSTRUCTIONS)->leader, fake_find(CYCLES)->leader);
    assert_ptr_equal(fake_find(0x13)->leader, fake_find(0x14)->leader);
    fake_advance(INSTRUCTIONS, 300, 0, 0);
    fake_advance(CYCLES, 200, 0, 0);
    assert_near(read_one(meter, 6).real, 1.5, 0);
    tally_meter_close(meter);
}

TEST(a_pinned_group_names_the_event_that_did_not_fit)
{
    assert_contains(refusal("r1,r2,r3,r4,r5,r6,r7,r8", TALLY_PINNED), "'r7'");
    kernel.free_counters = 2;
    assert_contains(refusal("r1,r2,r3,r4", TALLY_PINNED), "'r3'");
    kernel.hardware_refusal = ENOENT;
    assert_contains(refusal("task-clock,r1", TALLY_PINNED), "'r1': no PMU");
}

TEST(a_pinned_group_that_is_lost_spoils_only_that_interval)
{
    tally_meter *meter = must_open("r1,r2", TALLY_PINNED);
    fake_find(1)->lost = true;
    assert_missing(meter, 1, "lost its counter");
    assert_missing(meter, 0, "lost its counter");
    tally_meter_reset(meter);
    fake_advance(2, 42, 0, 0);
    assert_counted(meter, 1, 42);
    tally_meter_close(meter);
}

TEST(without_a_mapping_the_counts_come_through_read)
{
    kernel.user_reads = kernel.forbids_mapping = true;
    tally_meter *meter = must_open("instructions", 0);
    fake_advance(INSTRUCTIONS, 77, 5, 5);
    assert_counted(meter, 0, 77);
    assert_string_equal(tally_meter_how(meter, 0), "read()");
    assert_contains(refusal("instructions", TALLY_NO_SYSCALL), "without a system call");
    tally_meter_close(meter);
}

TEST(running_out_of_descriptors_costs_only_the_events_left_over)
{
    kernel.descriptors = 3;
    tally_meter *meter = must_open("r1,r2,r3,r4", 0);
    assert_counted(meter, 2, 0);
    assert_missing(meter, 3, "descriptors");
    tally_meter_close(meter);
}

TEST(the_scope_says_what_was_really_counted)
{
    tally_meter *meter = must_open("r1,r2:k,{r3}:uk", 0);
    assert_true(fake_find(1)->attr.exclude_kernel && !fake_find(1)->attr.exclude_user);
    assert_true(!fake_find(2)->attr.exclude_kernel && fake_find(2)->attr.exclude_user);
    assert_true(!fake_find(3)->attr.exclude_kernel && !fake_find(3)->attr.exclude_user);
    assert_string_equal(tally_meter_scope(meter, 2), "this thread, user and kernel");
    tally_meter_close(meter);
    kernel.forbids_kernel = true;
    meter = must_open("r2:k,r3:uk,cpu-migrations", 0);
    assert_missing(meter, 0, "perf_event_paranoid=1");
    assert_string_equal(tally_meter_scope(meter, 1), "this thread, user space");
    assert_missing(meter, 2, "perf_event_paranoid=1");
    tally_meter_close(meter);
}

TEST(sysfs_events_are_encoded_by_their_format)
{
    fake_sysfs("cpu/type", "4");
    fake_sysfs("cpu/format/event", "config:0-7,32-35");
    fake_sysfs("cpu/format/umask", "config:8-15");
    fake_sysfs("cpu/format/edge", "config:18");
    fake_sysfs("cpu/format/latency", "config1:0-15");
    fake_sysfs("cpu/events/slow-loads", "event=0xcd,umask=1,latency=3");
    tally_meter *meter = must_open("cpu/event=0x1c0,umask=2,edge/k,slow-loads,gone/event=1/", 0);
    assert_true(fake_find(0x1000402c0)->attr.exclude_user);
    assert_int_equal(fake_find(0x1cd)->attr.config1 & 0xfffd, 1);
    assert_string_equal(tally_meter_name(meter, 0), "cpu/event=0x1c0,umask=2,edge/k");
    assert_missing(meter, 2, "no PMU called 'gone'");
    assert_contains(refusal("cpu/umask=0x100/", 0), "does not fit");
    assert_contains(refusal("cpu/evnt=1/", 0), "'evnt'");
    tally_meter_close(meter);
}

TEST(groups_that_take_turns_are_missing_outside_their_turn)
{
    kernel.counters = 2;
    tally_meter *meter =
        tl_meter_create("r1,r2,r3,task-clock", &(tl_meter_options){.take_turns = true}, NULL);
    assert_int_equal(tl_meter_turns(meter), 2);
    tl_meter_turn(meter, 1);
    tally_meter_reset(meter);
    assert_true(!fake_find(2)->leader->enabled && fake_find(3)->enabled);
    fake_advance(3, 9, 4, 4);
    assert_counted(meter, 2, 9);
    assert_counted(meter, 3, 0);
    assert_int_equal(read_one(meter, 0).quality, TALLY_MISSING);
    tally_meter_close(meter);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FAKE(each_refusal_has_its_own_reason_and_time_still_works),
        FAKE(multiplexing_is_scaled_on_differences),
        FAKE(scaling_does_not_overflow_over_long_runs),
        FAKE(a_starved_counter_is_missing_and_an_idle_one_is_zero),
        FAKE(a_group_that_opens_but_never_runs_is_split),
        FAKE(groups_and_the_halves_of_ratios_stay_together),
        FAKE(a_pinned_group_names_the_event_that_did_not_fit),
        FAKE(a_pinned_group_that_is_lost_spoils_only_that_interval),
        FAKE(without_a_mapping_the_counts_come_through_read),
        FAKE(running_out_of_descriptors_costs_only_the_events_left_over),
        FAKE(the_scope_says_what_was_really_counted),
        FAKE(sysfs_events_are_encoded_by_their_format),
        FAKE(groups_that_take_turns_are_missing_outside_their_turn),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The meter against this machine's real kernel, with the system's own clocks as the oracle. */
#include "runtime/meter/meter.h"
#include "runtime/meter/meters.h"
#include "support/work.h"
#include <dirent.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

static void skip_if_missing(tally_meter *meter, size_t index)
{
    if (!tally_meter_why(meter, index))
        return;
    print_message("skipped: %s\n", tally_meter_why(meter, index));
    tally_meter_close(meter);
    skip();
}

/* The oracle is read just outside the interval and just inside it, which bounds it at any load. */
static void assert_keeps_pace(const char *metric, unsigned flags, clockid_t clock,
                              void (*work)(void))
{
    tally_meter *meter = must_open(metric, flags);
    double outer = clock_ns(clock);
    tally_meter_reset(meter);
    double inner = clock_ns(clock);
    work();
    inner = clock_ns(clock) - inner;
    double measured = read_one(meter, 0).real;
    outer = clock_ns(clock) - outer;
    assert_near(measured, (inner + outer) / 2, (outer - inner) / 2 + 0.002 * outer + 1e4);
    tally_meter_close(meter);
}

static void spin_and_sleep(void)
{
    for (int i = 0; i < 5; i++) {
        spin_ns(CLOCK_THREAD_CPUTIME_ID, 4e6);
        usleep(4000);
    }
}

TEST(time_and_cpu_time_agree_with_the_systems_clocks)
{
    assert_keeps_pace("time", 0, CLOCK_MONOTONIC, spin_and_sleep);
    assert_keeps_pace("cpu-time", 0, CLOCK_THREAD_CPUTIME_ID, spin_and_sleep);
    assert_keeps_pace("cpu-time", TALLY_ALL_THREADS, CLOCK_PROCESS_CPUTIME_ID, spin_and_sleep);
}

/* Time stolen by a hypervisor counts until the next check, so this goes by the typical interval. */
TEST(cpu_time_is_right_between_system_calls_and_never_goes_back)
{
    tally_meter *meter = must_open("cpu-time", 0);
    int close_enough = 0;
    uint64_t previous = 0;
    for (int i = 0; i < 100; i++) {
        usleep(i % 4 ? 0 : 300);
        uint64_t before = read_one(meter, 0).value;
        double oracle = clock_ns(CLOCK_THREAD_CPUTIME_ID);
        two_instructions(300000);
        oracle = clock_ns(CLOCK_THREAD_CPUTIME_ID) - oracle;
        uint64_t after = read_one(meter, 0).value;
        assert_true(previous <= before && before <= after);
        close_enough += fabs((double)(after - before) - oracle) < 0.1 * oracle;
        previous = after;
    }
    assert_in_range(close_enough, 60, 100);
    tally_meter_close(meter);
}

TEST(a_clock_that_steps_back_gives_no_huge_time)
{
    tally_meter *meter = must_open("time", 0);
    tl_raw sum = {0};
    tally_value value;
    tl_meter_add(meter, &(tl_raw){.value = 5000}, &(tl_raw){.value = 4990}, &sum);
    tl_meter_values(meter, &sum, &value, 1);
    assert_int_equal(value.value, 0);
    tally_meter_close(meter);
}

static pthread_barrier_t go;

static void *touch_when_told(TL_UNUSED void *unused)
{
    pthread_barrier_wait(&go);
    touch_pages(1000);
    return NULL;
}

TEST(all_threads_takes_in_earlier_later_and_ended_threads)
{
    pthread_t threads[4];
    pthread_barrier_init(&go, NULL, 5);
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, touch_when_told, NULL);
    tally_meter *all = must_open("page-faults", TALLY_ALL_THREADS),
                *own = must_open("page-faults", 0);
    for (int i = 2; i < 4; i++)
        pthread_create(&threads[i], NULL, touch_when_told, NULL);
    pthread_barrier_wait(&go);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    assert_in_range(read_one(all, 0).value, 4000, 4600);
    assert_in_range(read_one(own, 0).value, 0, 400);
    assert_contains(tally_meter_scope(all, 0), "all threads");
    assert_contains(tally_meter_scope(own, 0), "this thread");
    tally_meter_close(all);
    tally_meter_close(own);
}

static void assert_in_child(bool (*holds)(tally_meter *), tally_meter *meter)
{
    int status = -1;
    pid_t child = fork();
    if (!child)
        _exit(holds(meter) ? 0 : 1);
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
}

static bool counts_its_own_faults(tally_meter *meter)
{
    tally_value v[3];
    tally_meter_read(meter, v, 3);
    bool by_perf = strcmp(tally_meter_how(meter, 0), "read()") == 0;
    bool first_is_honest = (!by_perf || v[0].quality == TALLY_MISSING) && v[1].real < 15e6;
    tally_meter_reset(meter);
    touch_pages(2000);
    tally_meter_read(meter, v, 3);
    tally_meter_close(meter);
    return first_is_honest && v[0].real >= 2000 && v[0].real < 2100 && v[1].real > 0;
}

TEST(a_forked_child_counts_itself_and_leaves_the_parent_alone)
{
    tally_meter *meter = must_open("page-faults,cpu-time,context-switches", 0);
    spin_ns(CLOCK_THREAD_CPUTIME_ID, 30e6);
    assert_in_child(counts_its_own_faults, meter);
    assert_in_range(read_one(meter, 0).value, 0, 1000);
    tally_meter_reset(meter);
    touch_pages(500);
    assert_in_range(read_one(meter, 0).value, 500, 550);
    tally_meter_close(meter);
}

static bool keeps_a_reused_descriptor(tally_meter *meter)
{
    for (int fd = 3; fd < 64; fd++)
        dup2(STDERR_FILENO, fd);
    tally_meter_close(meter);
    for (int fd = 3; fd < 64; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            return false;
    return true;
}

TEST(closing_never_closes_a_descriptor_of_the_hosts)
{
    tally_meter *meter = must_open("page-faults,task-clock", 0);
    assert_in_child(keeps_a_reused_descriptor, meter);
    tally_meter_close(meter);
}

static bool works_under_seccomp(TL_UNUSED tally_meter *unused)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){TL_COUNT(rules), rules});
    tally_meter *meter = tally_meter_open("cycles,page-faults,cpu-time", 0, NULL);
    tally_value v[3];
    touch_pages(300);
    tally_meter_read(meter, v, 3);
    return strstr(tally_meter_why(meter, 0), "seccomp") && v[1].real >= 300 && v[2].real > 0;
}

TEST(under_seccomp_the_reason_is_given_and_the_rest_works)
{
    assert_in_child(works_under_seccomp, NULL);
}

TEST(rusage_sees_waits_and_memory)
{
    tally_meter *meter = must_open("context-switches,voluntary-switches,max-rss,ru_utime", 0);
    struct rusage before, after;
    getrusage(RUSAGE_THREAD, &before);
    for (int i = 0; i < 20; i++)
        usleep(1000);
    getrusage(RUSAGE_THREAD, &after);
    touch_pages(20000);
    uint64_t waits = (uint64_t)(after.ru_nvcsw - before.ru_nvcsw);
    assert_true(waits > 0 && read_one(meter, 0).value >= waits);
    assert_in_range(read_one(meter, 1).value, waits, waits + 10);
    assert_true(read_one(meter, 2).value >= (uint64_t)19000 * (uint64_t)getpagesize());
    tally_meter_close(meter);
}

static int open_descriptors(void)
{
    int count = 0;
    for (int fd = 0; fd < 256; fd++)
        count += fcntl(fd, F_GETFD) >= 0;
    return count;
}

TEST(two_dozen_events_count_at_once_and_leave_nothing_behind)
{
    char list[512] = "";
    for (size_t i = 0; i < 24; i++)
        snprintf(list + strlen(list), 20, "%sminor-faults", i ? "," : "");
    int descriptors = open_descriptors();
    errno = EDOM;
    tally_meter *meter = must_open(list, 0);
    touch_pages(100);
    tally_value values[24];
    tally_meter_read(meter, values, 24);
    tally_meter_close(meter);
    assert_int_equal(errno, EDOM);
    for (int i = 0; i < 24; i++)
        assert_in_range(values[i].value, 100, 110);
    assert_int_equal(open_descriptors(), descriptors);
}

TEST(real_counters_count_a_known_loop)
{
    tally_meter *meter = must_open("instructions,branches", 0);
    skip_if_missing(meter, 0);
    two_instructions(5000000);
    assert_near(read_one(meter, 0).value, 1e7, 1e5);
    tally_meter_close(meter);
}

TEST(an_event_from_sysfs_counts)
{
    tally_meter *meter = must_open("msr/tsc/", 0);
    skip_if_missing(meter, 0);
    spin_ns(CLOCK_THREAD_CPUTIME_ID, 5e6);
    assert_in_range(read_one(meter, 0).value, 2e6, 2e9);
    tally_meter_close(meter);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(time_and_cpu_time_agree_with_the_systems_clocks),
        cmocka_unit_test(cpu_time_is_right_between_system_calls_and_never_goes_back),
        cmocka_unit_test(a_clock_that_steps_back_gives_no_huge_time),
        cmocka_unit_test(all_threads_takes_in_earlier_later_and_ended_threads),
        cmocka_unit_test(a_forked_child_counts_itself_and_leaves_the_parent_alone),
        cmocka_unit_test(closing_never_closes_a_descriptor_of_the_hosts),
        cmocka_unit_test(under_seccomp_the_reason_is_given_and_the_rest_works),
        cmocka_unit_test(rusage_sees_waits_and_memory),
        cmocka_unit_test(two_dozen_events_count_at_once_and_leave_nothing_behind),
        cmocka_unit_test(real_counters_count_a_known_loop),
        cmocka_unit_test(an_event_from_sysfs_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

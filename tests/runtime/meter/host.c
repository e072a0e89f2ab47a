/* What a meter does to its host: the descriptors that it uses, and the stack that it takes. */
#include "runtime/meter/meters.h"
#include "runtime/process/stack_use.h"
#include <fcntl.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { FIRST_FREE = 3, MOST_DESCRIPTORS = 64, PAGES = 200, STACK_LIMIT = 1024 };

static void need_perf_events(void)
{
    struct perf_event_attr attr = {
        .size = sizeof attr, .type = PERF_TYPE_SOFTWARE, .exclude_kernel = 1};
    int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
    if (fd < 0) {
        print_message("skipped: this machine forbids perf events\n");
        skip();
    }
    close(fd);
}

static void fault_in_pages(void)
{
    size_t page = (size_t)getpagesize();
    volatile char *memory =
        mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)memory, PAGES * page, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < PAGES; i++)
        memory[i * page] = 1;
    munmap((void *)memory, PAGES * page);
}

static void close_from(int first)
{
    for (int fd = first; fd < MOST_DESCRIPTORS; fd++)
        close(fd);
}

TEST(a_host_that_closes_our_descriptors_keeps_its_files_and_is_counted_again)
{
    need_perf_events();
    /* From 3, the whole group goes; from 4, its leader stays and a member goes. */
    for (int round = 0; round < 4; round++) {
        close_from(FIRST_FREE);
        tally_meter *meter = must_open("task-clock,page-faults", round / 2 ? TALLY_ALL_THREADS : 0);
        close_from(FIRST_FREE + round % 2);
        int files[3];
        for (int i = 0; i < 3; i++)
            files[i] = open("/proc/self/exe", O_RDONLY);
        assert_missing(meter, 1, "closed its descriptor");
        tally_meter_reset(meter);
        fault_in_pages();
        assert_near(read_one(meter, 1).real, PAGES + 10, 10);
        tally_meter_close(meter);
        for (int i = 0; i < 3; i++)
            assert_int_equal(lseek(files[i], 0, SEEK_CUR), 0);
    }
}

TEST(another_meters_event_on_our_number_is_not_taken_for_ours)
{
    need_perf_events();
    close_from(FIRST_FREE);
    tally_meter *first = must_open("page-faults", 0);
    close_from(FIRST_FREE);
    tally_meter *second = must_open("task-clock", 0);
    tally_meter_reset(first);
    fault_in_pages();
    assert_near(read_one(first, 0).real, PAGES + 10, 10);
    tally_meter_close(first);
    assert_int_equal(read_one(second, 0).quality, TALLY_COUNTED);
    tally_meter_close(second);
}

static tally_meter *measured;
static tally_value values[TALLY_MAX_METRICS];

static void reset_and_read(void)
{
    tally_meter_reset(measured);
    tally_meter_read(measured, values, TALLY_MAX_METRICS);
}

TEST(a_read_takes_under_a_kibibyte_of_stack_even_when_it_reopens)
{
#ifndef __OPTIMIZE__
    print_message("skipped: frames are larger without optimisation\n");
    skip();
#endif
    measured = must_open("time,cpu-time,page-faults,task-clock,max-rss,instructions,ipc",
                         TALLY_ALL_THREADS);
    assert_in_range(measure_stack(reset_and_read).used, 1, STACK_LIMIT);
    close_from(FIRST_FREE);
    assert_in_range(measure_stack(reset_and_read).used, 1, STACK_LIMIT);
    pid_t child = fork();
    if (!child)
        _exit(measure_stack(reset_and_read).used > STACK_LIMIT);
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
    tally_meter_close(measured);
}

static void *use_meter_while_cancelled(void *finished)
{
    pthread_cancel(pthread_self());
    tally_meter *meter = tally_meter_open("time,page-faults", TALLY_ALL_THREADS, NULL);
    for (int fd = FIRST_FREE; fd < MOST_DESCRIPTORS; fd++)
        syscall(SYS_close, fd); /* so that the read must open its events anew */
    tally_value values[2];
    int status = tally_meter_read(meter, values, 2);
    tally_meter_close(meter);
    *(bool *)finished = status == 0;
    pthread_testcancel();
    return NULL;
}

TEST(a_thread_is_never_cancelled_inside_a_meter)
{
    bool finished = false;
    pthread_t thread;
    void *result = NULL;
    require(pthread_create(&thread, NULL, use_meter_while_cancelled, &finished) == 0);
    require(pthread_join(thread, &result) == 0);
    assert_true(finished);
    assert_ptr_equal(result, PTHREAD_CANCELED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_host_that_closes_our_descriptors_keeps_its_files_and_is_counted_again),
        cmocka_unit_test(another_meters_event_on_our_number_is_not_taken_for_ours),
        cmocka_unit_test(a_read_takes_under_a_kibibyte_of_stack_even_when_it_reopens),
        cmocka_unit_test(a_thread_is_never_cancelled_inside_a_meter),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

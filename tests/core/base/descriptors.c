/* Descriptors that we keep, while the host closes them and reuses their numbers. */
#include "core/base/descriptor.h"
#include "core/base/perf_kernel.h"
#include "support/unit.h"
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <sys/eventfd.h>
#include <unistd.h>

static bool is_open(int fd)
{
    return fcntl(fd, F_GETFD) >= 0;
}

/* Puts `fd` on the number of one of ours, and checks that we then leave that number alone. */
static void assert_replacement_is_left_alone(tl_descriptor *kept, int fd, int flags)
{
    int number = tl_descriptor_get(kept);
    require(number >= 0 && dup3(fd, number, flags) == number);
    tl_descriptor unchecked = *kept;
    errno = EDOM;
    assert_int_equal(tl_descriptor_get(kept), -EBADF);
    tl_descriptor_close(&unchecked);
    assert_int_equal(errno, EDOM);
    assert_true(is_open(number));
    close(number);
    close(fd);
}

static int open_event(void)
{
    struct perf_event_attr attr = {.size = sizeof attr,
                                   .type = PERF_TYPE_SOFTWARE,
                                   .config = PERF_COUNT_SW_DUMMY,
                                   .exclude_kernel = 1};
    return tl_perf_open(&attr, 0, -1);
}

TEST(a_kept_file_frees_its_low_number_and_is_closed_once)
{
    tl_descriptor kept = {0};
    assert_int_equal(tl_descriptor_get(&kept), -EBADF);
    int fd = open("/dev/null", O_RDONLY);
    assert_int_equal(tl_descriptor_keep(&kept, fd), 0);
    int number = tl_descriptor_get(&kept);
    assert_true(number > 9 && !is_open(fd));
    tl_descriptor_close(&kept);
    assert_false(is_open(number));
    assert_int_equal(tl_descriptor_get(&kept), -EBADF);
}

TEST(the_hosts_file_on_our_number_is_left_alone)
{
    tl_descriptor kept;
    require(tl_descriptor_keep(&kept, open("/dev/null", O_RDONLY)) == 0);
    assert_replacement_is_left_alone(&kept, open("/dev/zero", O_RDONLY), O_CLOEXEC);
    require(tl_descriptor_keep_copy(&kept, STDERR_FILENO) == 0);
    assert_replacement_is_left_alone(&kept, dup(STDERR_FILENO), 0);
}

TEST(a_perf_event_is_told_from_others_that_share_its_inode)
{
    int first = open_event();
    if (first < 0) {
        print_message("this machine forbids perf events: %s\n", strerror(-first));
        skip();
    }
    tl_descriptor kept;
    require(tl_descriptor_keep_event(&kept, first) == 0);
    assert_replacement_is_left_alone(&kept, open_event(), O_CLOEXEC);
    require(tl_descriptor_keep_event(&kept, open_event()) == 0);
    assert_replacement_is_left_alone(&kept, eventfd(0, 0), O_CLOEXEC);

    int input = dup(STDIN_FILENO);
    close(STDIN_FILENO);
    require(tl_descriptor_keep_event(&kept, open_event()) == 0);
    assert_false(is_open(STDIN_FILENO));
    assert_true(tl_descriptor_get(&kept) > STDERR_FILENO);
    tl_descriptor_close(&kept);
    dup2(input, STDIN_FILENO);
    close(input);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_kept_file_frees_its_low_number_and_is_closed_once),
        cmocka_unit_test(the_hosts_file_on_our_number_is_left_alone),
        cmocka_unit_test(a_perf_event_is_told_from_others_that_share_its_inode),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

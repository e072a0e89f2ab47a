#include "core/base/file.h"
#include "support/unit.h"
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static char directory[] = "/tmp/tally-files-XXXXXX";

static int save(const char *path, const char *string, tally_error *err)
{
    tl_text text = {0};
    tl_text_put(&text, string);
    int status = tl_file_save(path, &text, 0666, err);
    tl_text_free(&text);
    return status;
}

static const char *content(const char *path)
{
    static char line[64];
    assert_int_equal(tl_file_read_line(path, line, sizeof line), 0);
    return line;
}

TEST(a_save_that_fails_leaves_the_old_file_and_raises_no_signal)
{
    struct rlimit before;
    tally_error err;
    assert_int_equal(save("run", "old", &err), 0);
    getrlimit(RLIMIT_FSIZE, &before);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){5, before.rlim_max});
    int status = save("run", "much too long", &err);
    setrlimit(RLIMIT_FSIZE, &before);
    assert_int_equal(status, -EFBIG);
    assert_contains(err.message, "cannot write 'run'");
    assert_string_equal(content("run"), "old");
    assert_int_equal(save("/dev/full", "x", &err), -ENOSPC);
    unlink("run");
}

TEST(a_save_keeps_a_link_and_a_private_mode)
{
    struct stat about;
    assert_int_equal(symlink("target", "link") || save("link", "one", NULL), 0);
    chmod("target", 0600);
    assert_int_equal(save("link", "two", NULL), 0);
    assert_string_equal(content("target"), "two");
    assert_true(stat("target", &about) == 0 && (about.st_mode & 0777) == 0600);
    unlink("link");
    unlink("target");
}

TEST(a_link_planted_at_the_scratch_name_is_not_followed)
{
    char scratch[64];
    snprintf(scratch, sizeof scratch, ".tally-%d-0.tmp", (int)getpid());
    assert_int_equal(symlink("victim", scratch) || save("run", "text", NULL), 0);
    assert_int_equal(access("victim", F_OK), -1);
    unlink(scratch);
    unlink("run");
}

TEST(a_closed_pipe_is_an_error_and_not_a_signal)
{
    int ends[2];
    require(pipe(ends) == 0);
    close(ends[0]);
    signal(SIGPIPE, SIG_DFL);
    assert_int_equal(tl_write_all(ends[1], "x", 1), -EPIPE);
    close(ends[1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_save_that_fails_leaves_the_old_file_and_raises_no_signal),
        cmocka_unit_test(a_save_keeps_a_link_and_a_private_mode),
        cmocka_unit_test(a_link_planted_at_the_scratch_name_is_not_followed),
        cmocka_unit_test(a_closed_pipe_is_an_error_and_not_a_signal),
    };
    if (!mkdtemp(directory) || chdir(directory) != 0)
        return 1;
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    return rmdir(directory) != 0 || failures; /* nothing may be left behind */
}

#include "core/base/file.h"
#include "core/base/process.h"
#include "support/unit.h"
#include <pthread.h>
#include <sched.h>
#include <sys/wait.h>

static int release[2];

static void *wait_for_release(void *unused)
{
    (void)unused;
    _exit(read(release[0], &(char){0}, 1) != 0);
}

static bool first_thread_has_ended(pid_t pid)
{
    char path[64], status[4096];
    snprintf(path, sizeof path, "/proc/%d/status", pid);
    require(tl_file_read_line(path, status, sizeof status) == 0);
    return strstr(status, "\nState:\tZ");
}

TEST(a_process_is_alive_until_its_last_thread_ends)
{
    require(pipe(release) == 0);
    pid_t child = fork();
    require(child >= 0);
    if (child == 0) {
        pthread_t thread;
        close(release[1]);
        if (pthread_create(&thread, NULL, wait_for_release, NULL) != 0)
            _exit(1);
        pthread_exit(NULL);
    }
    while (!first_thread_has_ended(child))
        sched_yield();
    assert_true(tl_process_is_alive(child));
    close(release[1]);
    require(waitid(P_PID, (id_t)child, &(siginfo_t){0}, WEXITED | WNOWAIT) == 0);
    assert_false(tl_process_is_alive(child));
    require(waitpid(child, NULL, 0) == child);
    assert_false(tl_process_is_alive(child));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_process_is_alive_until_its_last_thread_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

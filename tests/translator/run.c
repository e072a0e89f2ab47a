#include "run.h"

#include "core/base/file.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void become(const run *r, const char *const *argv, run_options options, int output)
{
    char *const *envp = options.environment ? (char *const *)options.environment : environ;
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    if (options.is_native)
        execvpe(argv[0], (char *const *)argv, envp);
    else
        tl_exact_exec(&r->launch, (char *const *)argv, envp);
    _exit(127);
}

void run_command(run *r, const char *const *argv, run_options options)
{
    int ends[2];
    *r = (run){.status = -1, .result.missing = "not counted"};
    double start = now();
    if (!options.is_native && tl_exact_prepare(&r->launch, argv[0], &options.exact) < 0) {
        r->result.missing = r->launch.why;
        return;
    }
    if (pipe2(ends, O_CLOEXEC) < 0)
        return;
    pid_t child = fork();
    if (child == 0)
        become(r, argv, options, ends[1]);
    close(ends[1]);
    char buffer[4096];
    for (ssize_t got; (got = read(ends[0], buffer, sizeof buffer)) > 0;)
        tl_text_add(&r->output, buffer, (size_t)got);
    close(ends[0]);
    if (child > 0 && waitpid(child, &r->status, 0) == child && !options.is_native)
        tl_exact_collect(&r->launch, &r->result);
    r->seconds = now() - start;
}

void run_free(run *r)
{
    tl_text_free(&r->output);
    tl_exact_release(&r->launch);
}

bool run_can_find(const char *program)
{
    char path[TL_EXACT_PATH_SIZE];
    return tl_file_find_program(program, path, sizeof path) == 0;
}

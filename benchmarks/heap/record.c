/* How much `tally record` slows a program, beside heaptrack. Each figure is for the whole command,
 * report included, over the mean of the native runs just before and after it.
 *
 * usage: bench_record [ROUNDS [PARSES [NAME]]] */
#include "median.h"
#include <fcntl.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_ROUNDS = 101, MOST_WORDS = 8, EVERY_BLOCK = 2, HEAPTRACK = 3 };

typedef struct tool {
    const char *name;
    double target;
    const char *words[MOST_WORDS];
} tool;

static const tool tools[] = {
    {"--heap", 1.10, {TALLY, "record", "--heap", "--"}},
    {"--cpu", 1.03, {TALLY, "record", "--cpu", "--"}},
    [EVERY_BLOCK] = {"--heap=all", 0, {TALLY, "record", "--heap=all", "--"}},
    [HEAPTRACK] = {"heaptrack", 0, {"heaptrack", "-o", "trace"}},
};

/* Negative if it could not be run. */
static double time_command(const tool *under, const char *parses)
{
    const char *words[MOST_WORDS + 3] = {0};
    size_t count = 0;
    for (; under && under->words[count]; count++)
        words[count] = under->words[count];
    words[count++] = WORKLOAD;
    words[count] = parses;
    posix_spawn_file_actions_t quiet;
    posix_spawn_file_actions_init(&quiet);
    posix_spawn_file_actions_addopen(&quiet, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&quiet, STDOUT_FILENO, STDERR_FILENO);
    pid_t child;
    int status = 1;
    double start = seconds();
    if (posix_spawnp(&child, words[0], &quiet, NULL, (char **)words, environ) == 0)
        waitpid(child, &status, 0);
    double took = seconds() - start;
    posix_spawn_file_actions_destroy(&quiet);
    return status ? -1 : took;
}

static double slowdown(const tool *under, size_t rounds, const char *parses)
{
    double ratios[MOST_ROUNDS], before = time_command(NULL, parses);
    for (size_t i = 0; i < rounds; i++) {
        double took = time_command(under, parses), after = time_command(NULL, parses);
        if (took < 0 || after < 0) {
            printf("%-11s could not be run\n", under->name);
            return -1;
        }
        ratios[i] = 2 * took / (before + after);
        before = after;
    }
    double ratio = median(ratios, rounds);
    printf("%-11s %.3f times native (%.3f to %.3f over %zu rounds; native %.2f s)", under->name,
           ratio, ratios[0], ratios[rounds - 1], rounds, before);
    printf(under->target > 0 ? ", target %.2f\n" : "\n", under->target);
    fflush(stdout);
    return ratio;
}

int main(int argc, char **argv)
{
    size_t rounds = argc > 1 ? strtoul(argv[1], NULL, 10) : 9;
    char folder[] = "/tmp/bench-record-XXXXXX";
    if (rounds < 1 || rounds > MOST_ROUNDS || !mkdtemp(folder) || chdir(folder) != 0) {
        fputs("usage: bench_record [ROUNDS [PARSES [NAME]]], with 1 to 101 rounds\n", stderr);
        return 2;
    }
    double ratios[HEAPTRACK + 1] = {0};
    bool missed = false;
    for (size_t i = 0; i <= HEAPTRACK; i++) {
        if (argc > 3 && strcmp(argv[3], tools[i].name) != 0)
            continue;
        ratios[i] = slowdown(&tools[i], i < EVERY_BLOCK ? rounds : (rounds + 2) / 3,
                             argc > 2 ? argv[2] : "3000");
        missed |= tools[i].target > 0 && (ratios[i] < 0 || ratios[i] > tools[i].target);
    }
    unlink("trace.zst");
    unlink("trace.gz");
    rmdir(folder);
    return missed || (ratios[HEAPTRACK] > 0 && ratios[EVERY_BLOCK] > ratios[HEAPTRACK]);
}

#include "measure/child/witness.h"

#include "core/base/file.h"
#include "core/base/memory.h"
#include "measure/child/child.h"
#include <poll.h>
#include <signal.h>
#include <unistd.h>

/* It prints the number of each signal that it gets, and answers each line of input with 0. A signal
 * makes `read` fail as the end of the input does, and `again` tells the two apart. */
static const char script[] =
    "for n do trap \"echo $n; again=1\" $n; done\n"
    "while again=; if read -r _; then echo 0; else [ \"$again\" ]; fi; do :; done";

/* `timeout` and systemd signal the process that they started, and the others just afterwards. */
enum { STRAGGLER_MS = 30, ANSWER_MS = 2000 };

static tl_child shell = {.role = TL_CHILD_SPARED, .errors = TL_STREAM_NULL};
static int questions = -1, answers = -1;
static volatile sig_atomic_t ready;
static sigset_t seen;

/* A shell runs its traps before its next command, so the answer comes after every signal that it
 * had when it was asked, however busy the machine is. */
static bool catch_up(void)
{
    if (tl_write_all(questions, "\n", 1) != 0)
        return false;
    char digit;
    for (int number = 0;
         poll(&(struct pollfd){.fd = answers, .events = POLLIN}, 1, ANSWER_MS) > 0 &&
         read(answers, &digit, 1) == 1;) {
        if (digit != '\n') {
            number = 10 * number + (digit - '0');
        } else if (number) {
            sigaddset(&seen, number);
            number = 0;
        } else {
            return true;
        }
    }
    return false;
}

static bool start_shell(const int *signals, size_t count)
{
    tl_arena arena = {0};
    tl_strings words = {0};
    TL_APPEND(&arena, &words, "/bin/sh");
    TL_APPEND(&arena, &words, "-c");
    TL_APPEND(&arena, &words, script);
    TL_APPEND(&arena, &words, "signal-witness");
    for (size_t i = 0; i < count; i++)
        TL_APPEND_FORMAT(&arena, &words, "%d", signals[i]);
    TL_APPEND(&arena, &words, NULL);
    shell.command = (char *const *)words.items;
    shell.environment = (char *const[]){NULL};
    bool started = !arena.failed && tl_child_start(&shell, NULL) == 0;
    shell.command = shell.environment = NULL;
    tl_arena_free(&arena);
    return started;
}

void tl_witness_start(const int *signals, size_t count)
{
    int in[2], out[2];
    if (questions >= 0 || tl_child_pipe(in) != 0)
        return;
    questions = in[1];
    if (tl_child_pipe(out) == 0) {
        answers = out[0];
        shell.input = in[0];
        shell.output = out[1];
        bool started = start_shell(signals, count);
        close(out[1]);
        sigemptyset(&seen);
        ready = started && catch_up();
    }
    close(in[0]);
}

bool tl_witness_saw(int number)
{
    if (ready && catch_up() && !sigismember(&seen, number)) {
        poll(NULL, 0, STRAGGLER_MS);
        catch_up();
    }
    bool saw = ready && sigismember(&seen, number);
    /* If we were sent it twice, once alone and once with the group, one report stands for both. */
    sigset_t pending;
    if (sigpending(&pending) != 0 || !sigismember(&pending, number))
        sigdelset(&seen, number);
    return saw;
}

void tl_witness_stop(void)
{
    ready = false;
    tl_child_stop(&shell, 0, 0);
}

#include "measure/child/witness.h"

#include "core/base/file.h"
#include "measure/child/child.h"
#include <poll.h>
#include <signal.h>
#include <unistd.h>

/* It prints the number of each signal that it gets, and answers each line of input with 0. A signal
 * makes `read` fail as the end of the input does, and `again` tells the two apart. */
static const char script[] =
    "for n in $1; do trap \"echo $n; again=1\" $n; done\n"
    "while again=; if read -r _; then echo 0; else [ \"$again\" ]; fi; do :; done";

/* `timeout` and systemd signal the process that they started, and the others just afterwards. */
enum { STRAGGLER_MS = 30, ANSWER_MS = 2000 };

static tl_child shell = {.role = TL_CHILD_SPARED,
                         .input = TL_STREAM_PIPE,
                         .output = TL_STREAM_PIPE,
                         .errors = TL_STREAM_NULL};
static volatile sig_atomic_t ready;
static sigset_t seen;

/* A shell runs its traps before its next command, so the answer comes after every signal that it
 * had when it was asked, however busy the machine is. */
static bool catch_up(void)
{
    if (tl_write_all(shell.to_input, "\n", 1) != 0)
        return false;
    char digit;
    for (int number = 0;
         poll(&(struct pollfd){.fd = shell.from_output, .events = POLLIN}, 1, ANSWER_MS) > 0 &&
         read(shell.from_output, &digit, 1) == 1;) {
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

void tl_witness_start(const int *signals, size_t count)
{
    static bool was_started;
    if (was_started)
        return;
    was_started = true;
    tl_text numbers = {0};
    for (size_t i = 0; i < count; i++)
        tl_text_format(&numbers, "%d ", signals[i]);
    shell.command = TL_WORDS("/bin/sh", "-c", script, "signal-witness", numbers.bytes);
    shell.environment = (char *const[]){NULL};
    sigemptyset(&seen);
    ready = !numbers.failed && tl_child_start(&shell, NULL) == 0 && catch_up();
    shell.command = shell.environment = NULL;
    tl_text_free(&numbers);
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

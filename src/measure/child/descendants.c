#include "measure/child/descendants.h"

#include "core/base/compiler.h"
#include "core/base/process.h"
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_CHILDREN = 64, DEEPEST = 1000, PATIENCE_MS = 2000, PAUSE_MS = 10 };

/* An id of 0 marks a free place. */
static volatile struct {
    pid_t pid;
    bool spared;
} children[MOST_CHILDREN];

static int place_of(pid_t pid)
{
    for (int i = 0; i < MOST_CHILDREN; i++)
        if (children[i].pid == pid)
            return i;
    return -1;
}

void tl_descendants_add(pid_t child, bool spared)
{
    int place = place_of(0);
    if (place >= 0) {
        children[place].spared = spared;
        children[place].pid = child;
    }
}

void tl_descendants_remove(pid_t child)
{
    int place = place_of(child);
    if (place >= 0)
        children[place].pid = 0;
}

static bool has_children(void)
{
    siginfo_t event;
    return waitid(P_ALL, 0, &event, WEXITED | WNOHANG | WNOWAIT) == 0;
}

static void spare_if_child(pid_t pid, TL_UNUSED void *ctx)
{
    if (tl_process_parent(pid) == getpid())
        tl_descendants_add(pid, true);
}

void tl_descendants_spare_present(void)
{
    if (has_children())
        tl_process_each(spare_if_child, NULL);
}

static bool must_end(pid_t pid)
{
    pid_t self = getpid();
    for (int depth = 0; pid > 0 && pid != self && depth < DEEPEST; depth++) {
        int place = place_of(pid);
        if (place >= 0)
            return !children[place].spared;
        pid = tl_process_parent(pid);
        if (pid == self)
            return true;
    }
    return false;
}

typedef struct broadcast {
    int signal;          /* 0 only counts */
    pid_t skipped_group; /* or -1 */
    int alive;
} broadcast;

static void send_to(pid_t pid, void *ctx)
{
    broadcast *message = ctx;
    if (!must_end(pid) || !tl_process_is_alive(pid))
        return;
    bool skipped = getpgid(pid) == message->skipped_group;
    message->alive += kill(pid, skipped ? 0 : message->signal) == 0;
}

/* Returns how many are alive. */
static int send_to_all(int signal, pid_t skipped_group)
{
    broadcast message = {signal, skipped_group, 0};
    if (!tl_process_each(send_to, &message))
        for (int i = 0; i < MOST_CHILDREN; i++)
            send_to(children[i].pid, &message);
    return message.alive;
}

static void repeat_until_gone(int signal)
{
    for (int waited = 0; waited < PATIENCE_MS && send_to_all(signal, -1); waited += PAUSE_MS)
        poll(NULL, 0, PAUSE_MS);
}

void tl_descendants_end(int number, bool group_has_it)
{
    if (!has_children())
        return;
    tl_process_adopt_orphans(true);
    if (send_to_all(number, group_has_it ? getpgrp() : -1)) {
        repeat_until_gone(0);
        repeat_until_gone(SIGKILL);
    }
    /* A container's first process may reap nothing, so we leave it no zombies. */
    while (waitpid(-1, NULL, WNOHANG) > 0)
        continue;
}

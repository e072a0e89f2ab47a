#include "measure/sampling/blocking.h"

#include "core/base/format.h"
#include "core/base/strings.h"
#include <sys/syscall.h>
#include <unistd.h>

/* A number is 1, plus the kind of descriptor, plus DESCRIPTOR_KINDS times the call's own number. */
enum { NO_DESCRIPTOR, SOCKET, PIPE, EVENT, DEVICE, REGULAR_FILE, DESCRIPTOR_KINDS };
enum { OUTSIDE_CALLS = 600, UNLISTED_CALL };

typedef enum blocking_kind { FOR_WORK, ON_DESCRIPTOR, FOR_SYSTEM } blocking_kind;

typedef struct blocking_call {
    unsigned number;
    blocking_kind kind;
    const char *name;
} blocking_call;

/* clang-format off */
#define CALL(name, kind) {SYS_##name, kind, #name}
static const blocking_call calls[] = {
    CALL(read, ON_DESCRIPTOR), CALL(readv, ON_DESCRIPTOR), CALL(pread64, ON_DESCRIPTOR),
    CALL(preadv, ON_DESCRIPTOR), CALL(preadv2, ON_DESCRIPTOR), CALL(write, ON_DESCRIPTOR),
    CALL(writev, ON_DESCRIPTOR), CALL(pwrite64, ON_DESCRIPTOR), CALL(pwritev, ON_DESCRIPTOR),
    CALL(pwritev2, ON_DESCRIPTOR), CALL(sendfile, ON_DESCRIPTOR), CALL(splice, ON_DESCRIPTOR),
    CALL(ioctl, ON_DESCRIPTOR),

    CALL(futex, FOR_WORK), CALL(nanosleep, FOR_WORK), CALL(clock_nanosleep, FOR_WORK),
    CALL(ppoll, FOR_WORK), CALL(pselect6, FOR_WORK), CALL(epoll_pwait, FOR_WORK),
    CALL(accept, FOR_WORK), CALL(accept4, FOR_WORK), CALL(recvfrom, FOR_WORK),
    CALL(recvmsg, FOR_WORK), CALL(recvmmsg, FOR_WORK), CALL(wait4, FOR_WORK),
    CALL(waitid, FOR_WORK), CALL(rt_sigsuspend, FOR_WORK), CALL(rt_sigtimedwait, FOR_WORK),
    CALL(semop, FOR_WORK), CALL(semtimedop, FOR_WORK), CALL(msgrcv, FOR_WORK),
    CALL(mq_timedreceive, FOR_WORK), CALL(io_getevents, FOR_WORK), CALL(restart_syscall, FOR_WORK),

    CALL(connect, FOR_SYSTEM), CALL(sendto, FOR_SYSTEM), CALL(sendmsg, FOR_SYSTEM),
    CALL(sendmmsg, FOR_SYSTEM), CALL(msgsnd, FOR_SYSTEM), CALL(mq_timedsend, FOR_SYSTEM),
    CALL(fsync, FOR_SYSTEM), CALL(fdatasync, FOR_SYSTEM), CALL(sync, FOR_SYSTEM),
    CALL(syncfs, FOR_SYSTEM), CALL(sync_file_range, FOR_SYSTEM), CALL(msync, FOR_SYSTEM),
    CALL(flock, FOR_SYSTEM), CALL(fcntl, FOR_SYSTEM), CALL(openat, FOR_SYSTEM),
    CALL(close, FOR_SYSTEM), CALL(newfstatat, FOR_SYSTEM), CALL(statx, FOR_SYSTEM),
    CALL(getdents64, FOR_SYSTEM), CALL(unlinkat, FOR_SYSTEM), CALL(mkdirat, FOR_SYSTEM),
    CALL(renameat2, FOR_SYSTEM), CALL(ftruncate, FOR_SYSTEM), CALL(fallocate, FOR_SYSTEM),
    CALL(copy_file_range, FOR_SYSTEM), CALL(io_submit, FOR_SYSTEM), CALL(mmap, FOR_SYSTEM),
    CALL(munmap, FOR_SYSTEM), CALL(mprotect, FOR_SYSTEM), CALL(madvise, FOR_SYSTEM),
    CALL(brk, FOR_SYSTEM), CALL(clone, FOR_SYSTEM), CALL(execve, FOR_SYSTEM),
    CALL(getrandom, FOR_SYSTEM), CALL(sched_setaffinity, FOR_SYSTEM),
#ifdef __x86_64__ /* later ports have only the newer forms of these */
    CALL(poll, FOR_WORK), CALL(select, FOR_WORK), CALL(epoll_wait, FOR_WORK), CALL(pause, FOR_WORK),
    CALL(open, FOR_SYSTEM), CALL(stat, FOR_SYSTEM), CALL(unlink, FOR_SYSTEM),
    CALL(rename, FOR_SYSTEM), CALL(mkdir, FOR_SYSTEM), CALL(vfork, FOR_SYSTEM),
#endif
    /* Older headers lack these, whose numbers are the same on every processor. */
    {426, FOR_WORK, "io_uring_enter"}, {435, FOR_SYSTEM, "clone3"},
    {441, FOR_WORK, "epoll_pwait2"}, {449, FOR_WORK, "futex_waitv"},
    {OUTSIDE_CALLS, FOR_SYSTEM, "a page fault or a stop"},
    {UNLISTED_CALL, FOR_SYSTEM, "a system call"},
};
/* clang-format on */

static const blocking_call *find_call(unsigned number)
{
    for (size_t i = 0; i < TL_COUNT(calls); i++)
        if (calls[i].number == number)
            return &calls[i];
    return NULL;
}

static unsigned kind_of_descriptor(pid_t tid, uint64_t descriptor)
{
    char path[48], target[16] = "";
    tl_format(path, sizeof path, "/proc/%d/fd/%u", tid, (unsigned)descriptor);
    if (readlink(path, target, sizeof target - 1) <= 0)
        return NO_DESCRIPTOR;
    if (tl_starts_with(target, "socket:"))
        return SOCKET;
    if (tl_starts_with(target, "pipe:"))
        return PIPE;
    if (tl_starts_with(target, "/dev/") && !tl_starts_with(target, "/dev/shm/"))
        return DEVICE;
    return *target == '/' ? REGULAR_FILE : EVENT;
}

unsigned tl_blocking_number(pid_t tid, const tl_blocked_thread *blocked)
{
    unsigned number = blocked->call < OUTSIDE_CALLS ? (unsigned)blocked->call : UNLISTED_CALL;
    number = blocked->call < 0 ? OUTSIDE_CALLS : number;
    const blocking_call *call = find_call(number);
    unsigned descriptor = call && call->kind == ON_DESCRIPTOR
                              ? kind_of_descriptor(tid, blocked->first_argument)
                              : NO_DESCRIPTOR;
    return 1 + descriptor + DESCRIPTOR_KINDS * number;
}

const char *tl_blocking_name(tl_arena *arena, unsigned number)
{
    static const char *const descriptors[] = {"",         " (socket)", " (pipe)",
                                              " (event)", " (device)", " (file)"};
    unsigned call_number = (number - 1) / DESCRIPTOR_KINDS;
    const blocking_call *call = find_call(call_number);
    return call ? tl_arena_format(arena, "%s%s", call->name,
                                  descriptors[(number - 1) % DESCRIPTOR_KINDS])
                : tl_arena_format(arena, "system call %u", call_number);
}

bool tl_blocking_may_be_idle(unsigned number)
{
    const blocking_call *call = number ? find_call((number - 1) / DESCRIPTOR_KINDS) : NULL;
    return call && call->kind != FOR_SYSTEM && (number - 1) % DESCRIPTOR_KINDS != REGULAR_FILE;
}

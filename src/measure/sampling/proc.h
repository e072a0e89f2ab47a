/* What /proc says of another process and its threads. Reading it wakes none of them. */
#ifndef TL_MEASURE_SAMPLING_PROC_H
#define TL_MEASURE_SAMPLING_PROC_H

#include "measure/sampling/records.h"
#include <time.h>

enum { TL_THREAD_NAME_SIZE = 16 };

typedef struct tl_process_identity {
    pid_t pid;     /* of the process, even if a thread was asked about; 0 if there is none */
    pid_t own_pid; /* as the process sees it, in its namespace */
    uid_t user;
    time_t born; /* rounded down */
} tl_process_identity;

/* Of a process that has gone, it gives the pid as `own_pid`, and our user. */
tl_process_identity tl_proc_identity(pid_t pid);

void tl_proc_name(pid_t pid, pid_t tid, char name[TL_THREAD_NAME_SIZE]);

/* The scheduler's account of a thread's life, in ns. */
typedef struct tl_thread_times {
    uint64_t running, runnable;
    uint64_t lateness; /* for the caller: by how much those two may be ahead of the records */
} tl_thread_times;

/* False if the thread has gone, or the kernel keeps no account. */
bool tl_proc_times(pid_t pid, pid_t tid, tl_thread_times *times);

/* Whether a thread has ended or is ending, even if it has yet to be waited for. */
bool tl_proc_has_ended(pid_t pid, pid_t tid);

typedef struct tl_blocked_thread {
    long call; /* the system call's number, or -1 outside any */
    uint64_t first_argument;
    tl_registers registers; /* only the stack pointer and the program counter are known */
} tl_blocked_thread;

/* Gives -EAGAIN unless the thread is blocked, and -EPERM if we may not trace it. */
int tl_proc_blocked(pid_t pid, pid_t tid, tl_blocked_thread *blocked);

/* Copies as much of a thread's memory as can be read from an address on. Returns how much. */
size_t tl_proc_read_memory(pid_t tid, uint64_t address, void *bytes, size_t size);

#endif

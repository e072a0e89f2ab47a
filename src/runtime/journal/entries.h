/* What a journal of the kind TL_JOURNAL_PROCESS holds, apart from locks. Times are monotonic. */
#ifndef TL_RUNTIME_JOURNAL_ENTRIES_H
#define TL_RUNTIME_JOURNAL_ENTRIES_H

#include "runtime/journal/layout.h"

/* `tally record` takes the notes of children that have ended while the process runs, and gives
 * their entries back as TL_ENTRY_SPENT. There is a stack of those for each size up to this many
 * units of TL_ENTRY_ALIGNMENT, linked by `next`. The low half of its top is an offset. The high
 * half counts changes, which tells a top that was taken and given back from one that never moved.
 */
enum { TL_SPENT_SIZES = 8 };

static inline uint64_t tl_spent_top(uint64_t old_top, uint32_t offset)
{
    return ((old_top >> 32) + 1) << 32 | offset;
}

/* There is one of these, and it comes first. */
typedef struct tl_process_entry {
    tl_entry entry;
    uint32_t preloaded;    /* it has the libraries that `tally record` preloads */
    uint32_t checks_leaks; /* LeakSanitizer does that in a child, which is none of the program's */
    _Atomic uint32_t has_spans;  /* it has begun a run of its own, so a run entry is due */
    _Atomic uint32_t run;        /* the offset of the latest whole one, or 0 */
    uint32_t parent_unseen;      /* its parent, in another namespace, has another pid for it */
    _Atomic uint64_t exited;     /* when it, or a child of its vfork, called exit or _exit; or 0 */
    _Atomic uint64_t generation; /* how often the program has reset its figures */
    _Atomic uint32_t locks, static_locks; /* how many entries there are for them */
    char forbidden_call[16]; /* a system call that we need and its seccomp filter forbids, or "" */
    _Atomic uint64_t spent[TL_SPENT_SIZES];
} tl_process_entry;

/* A run that the process made of its own spans and probes. */
typedef struct tl_run_entry {
    tl_entry entry;
    char json[];
} tl_run_entry;

/* What will keep a program that is being started from being recorded. */
typedef enum tl_obstacle {
    TL_NO_OBSTACLE,
    TL_VARIABLES_REMOVED,
    TL_LIBRARIES_UNREACHABLE,
    TL_FOLDER_UNREACHABLE,
    TL_FILE_SIZE_LIMITED,
    TL_CALLS_FORBIDDEN,
    TL_OBSTACLES
} tl_obstacle;

/* A program that the process started, by exec or in a child. */
typedef struct tl_start_entry {
    tl_entry entry;
    uint64_t time;
    _Atomic uint64_t pid; /* of the process that runs it; 0 until that is known */
    uint32_t obstacle;
    _Atomic uint32_t failed;
    char path[]; /* with no slash, it was sought in PATH */
} tl_start_entry;

/* The pid of a child that system or popen started, which they do not tell. */
#define TL_UNKNOWN_PID UINT64_MAX

/* A child that the process waited for, as the kernel described it. */
typedef struct tl_end_entry {
    tl_entry entry;
    uint64_t time, pid;
    uint64_t cpu_time; /* in ns, with that of the children that it waited for in turn */
    uint32_t signalled;
} tl_end_entry;

#endif

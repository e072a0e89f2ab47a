/* A descriptor that we keep open in a host program.
 *
 * The host may close it at any time, as a daemon closes everything, and its number then goes to
 * the next file that the host opens. So we remember which file it was, and look again before every
 * read, write, ioctl and close. What we cannot see is another thread that closes the descriptor and
 * reuses its number between that look and the use.
 *
 * These functions keep errno, do not allocate, are not cancellation points, and may be called from
 * a signal handler. */
#ifndef TL_CORE_BASE_DESCRIPTOR_H
#define TL_CORE_BASE_DESCRIPTOR_H

#include <stdint.h>

typedef enum tl_descriptor_kind {
    TL_DESCRIPTOR_NONE, /* zeroed, closed, or found to be no longer ours */
    TL_DESCRIPTOR_FILE,
    TL_DESCRIPTOR_PERF_EVENT,
} tl_descriptor_kind;

typedef struct tl_descriptor {
    tl_descriptor_kind kind;
    int number;      /* use it only through tl_descriptor_get */
    uint64_t device; /* of a file */
    uint64_t id;     /* a file's inode, or a perf event's id */
} tl_descriptor;

/* Takes over `fd`, a file, pipe or socket that we have just opened. It is moved clear of the low
 * numbers that programs and shells count on, and is closed on exec. Returns 0, or a negative errno
 * with `fd` closed. */
int tl_descriptor_keep(tl_descriptor *kept, int fd);

/* The same for a copy of one of the host's descriptors, which is left as it is. */
int tl_descriptor_keep_copy(tl_descriptor *kept, int hosts_fd);

/* Takes over a perf event from tl_perf_open, where it is. All perf events share one inode with
 * epoll, eventfd and others, so an event is known by the id that the kernel gave it. */
int tl_descriptor_keep_event(tl_descriptor *kept, int fd);

/* The number, if it is still ours; else -EBADF, from then on. Call it before each use. It costs one
 * system call for a perf event, and two for a file. */
int tl_descriptor_get(tl_descriptor *kept);

/* Closes it if it is still ours, and forgets it either way. */
void tl_descriptor_close(tl_descriptor *kept);

#endif

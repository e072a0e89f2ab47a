/* The memory under a journal: part of a mapped file, or private memory.
 *
 * No descriptor is kept, and the address space taken is in proportion to what is written, because
 * mlockall and `ulimit -v` count all of it. So the mapping starts small, and grows by mapping a
 * second view of the same pages, twice as long. Older views stay, so addresses remain valid.
 *
 * A file is sparse, and has many places, each TL_LARGEST_JOURNAL long. The program that made it
 * takes the first, and the children that it forks take the others. All of this keeps errno. */
#ifndef TL_RUNTIME_JOURNAL_PAGES_H
#define TL_RUNTIME_JOURNAL_PAGES_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    TL_FIRST_VIEW = 1 << 16,
    TL_VIEWS = 13,
    TL_LARGEST_JOURNAL = TL_FIRST_VIEW << (TL_VIEWS - 1),
};

#define TL_JOURNAL_EXTENSION ".journal"

enum { TL_MADV_POPULATE_WRITE = 23 }; /* Linux 5.14's, which older headers lack */

static inline size_t tl_pages_view_size(int n)
{
    return (size_t)TL_FIRST_VIEW << n;
}

/* Start from {0}. */
typedef struct tl_pages {
    char *_Atomic views[TL_VIEWS]; /* each is twice as long as the one before, or NULL */
    size_t limit;                  /* the most that it can grow to */
    _Atomic size_t backed;         /* how much is known to have room on its disk */
    const char *folder;            /* NULL for private memory */
    char *file;                    /* a view of the file's first place, or NULL */
    uint64_t places;
    int seccomp_mode; /* when the file was made */
} tl_pages;

/* Makes a file in `folder`, or with NULL, private memory, and maps the first view. */
bool tl_pages_open(tl_pages *pages, const char *folder);

/* The same for a forked child, which takes place number `place` of its parent's file if it can. */
bool tl_pages_inherit(tl_pages *pages, tl_pages *parents, uint64_t place);

void tl_pages_close(tl_pages *pages);

/* Makes the first `size` bytes safe to write. Returns the number of a view that has them, or -1.
 * It takes no lock, and is safe in a signal handler. */
int tl_pages_reach(tl_pages *pages, size_t size);

/* The offset of an address that lies in one of the views. */
static inline size_t tl_pages_offset(const tl_pages *pages, const void *address)
{
    size_t offset = 0;
    for (int n = 0; n < TL_VIEWS; n++) {
        const char *view = pages->views[n];
        offset = (uintptr_t)address - (uintptr_t)view;
        if (view && offset < tl_pages_view_size(n))
            break;
    }
    return offset;
}

#endif

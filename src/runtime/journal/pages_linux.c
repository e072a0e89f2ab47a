/* System calls are made directly: they are then no cancellation points, and no sanitizer or other
 * preloaded library takes them for the program's. */
#include "core/base/compiler.h"
#include "core/base/format.h"
#include "core/base/monotonic.h"
#include "runtime/journal/layout.h"
#include "runtime/journal/pages.h"
#include <fcntl.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_PLACES = sizeof(size_t) == 8 ? TL_MOST_PLACES : 1 };

/* Given an old length of 0, mremap maps the same shared pages again, and any that follow them. */
static char *map_again(char *view, size_t size)
{
    long address = syscall(SYS_mremap, view, 0L, size, (long)MREMAP_MAYMOVE, 0L);
    return address == -1 ? NULL : (char *)address;
}

/* Sets the file's length, which must stay under `ulimit -f`, or the kernel raises SIGXFSZ. */
static bool lengthen(tl_pages *pages, int fd)
{
    struct rlimit allowed = {0};
    getrlimit(RLIMIT_FSIZE, &allowed);
    pages->limit = TL_MIN(allowed.rlim_cur, TL_LARGEST_JOURNAL) / TL_FIRST_VIEW * TL_FIRST_VIEW;
    pages->places = TL_MIN(allowed.rlim_cur / TL_LARGEST_JOURNAL, MOST_PLACES);
    if (pages->places && ftruncate(fd, (off_t)(pages->places * TL_LARGEST_JOURNAL)) == 0)
        return true;
    pages->places = 1;
    return pages->limit && ftruncate(fd, (off_t)pages->limit) == 0;
}

/* Valgrind cannot map pages again. There the only view is the longest, made from the start. */
static int longest_view(size_t limit)
{
    int n = TL_VIEWS - 1;
    while (n && tl_pages_view_size(n) > limit)
        n--;
    return n;
}

static char *map_view(tl_pages *pages, int n, int fd)
{
    char *view = mmap(NULL, tl_pages_view_size(n), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (view == MAP_FAILED)
        return NULL;
    /* Later views inherit both. Reading ahead would fill the cache with zeros. */
    madvise(view, tl_pages_view_size(n), MADV_RANDOM);
    madvise(view, tl_pages_view_size(n), MADV_DONTDUMP);
    pages->views[n] = view;
    return view;
}

TL_NOINLINE static bool map_file(tl_pages *pages)
{
    char path[PATH_MAX];
    tl_format(path, sizeof path, "%s/%d-%llx" TL_JOURNAL_EXTENSION, pages->folder, getpid(),
              (unsigned long long)tl_monotonic_ns());
    int fd = (int)syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return false;
    char *first = lengthen(pages, fd) ? map_view(pages, 0, fd) : NULL;
    if (first && !(pages->file = map_again(first, TL_FIRST_VIEW))) {
        pages->places = 0;
        if (longest_view(pages->limit))
            map_view(pages, longest_view(pages->limit), fd);
    }
    syscall(SYS_close, fd);
    pages->seccomp_mode = (int)syscall(SYS_prctl, PR_GET_SECCOMP, 0L, 0L, 0L, 0L);
    return first;
}

/* The memory behind a shared mapping keeps the length that it was made with, so only a first view
 * of it is kept. A limit on address space or locked memory may allow only a short one. */
static bool map_memory(tl_pages *pages)
{
    for (int n = TL_VIEWS - 1; n > 0; n--) {
        size_t size = tl_pages_view_size(n);
        char *view = mmap(NULL, size, PROT_NONE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (view == MAP_FAILED)
            continue;
        pages->limit = size;
        pages->backed = size;
        char *first = map_again(view, TL_FIRST_VIEW);
        if (first) {
            munmap(view, size);
            view = first;
            n = 0;
        }
        pages->views[n] = view;
        return mprotect(view, tl_pages_view_size(n), PROT_READ | PROT_WRITE) == 0;
    }
    return false;
}

/* All of the first view is backed now, so a small program makes no system call for us later. */
bool tl_pages_open(tl_pages *pages, const char *folder)
{
    TL_KEEP_ERRNO;
    pages->folder = folder;
    bool mapped = folder ? map_file(pages) : map_memory(pages);
    if (mapped)
        tl_pages_reach(pages, TL_FIRST_VIEW);
    return mapped;
}

bool tl_pages_inherit(tl_pages *pages, tl_pages *parents, uint64_t place)
{
    TL_KEEP_ERRNO;
    size_t start = (size_t)place * TL_LARGEST_JOURNAL;
    char *whole = place < parents->places ? map_again(parents->file, start + TL_FIRST_VIEW) : NULL;
    if (!whole) {
        /* A seccomp filter that came after the parent's file may kill us for opening another. */
        bool may_open = !parents->folder ||
                        syscall(SYS_prctl, PR_GET_SECCOMP, 0L, 0L, 0L, 0L) == parents->seccomp_mode;
        return may_open && tl_pages_open(pages, parents->folder);
    }
    munmap(whole, start);
    pages->views[0] = whole + start;
    pages->limit = parents->limit;
    pages->folder = parents->folder;
    pages->file = parents->file;
    pages->places = parents->places;
    pages->seccomp_mode = parents->seccomp_mode;
    parents->file = NULL; /* it is ours to unmap now */
    return true;
}

void tl_pages_close(tl_pages *pages)
{
    TL_KEEP_ERRNO;
    if (pages->file)
        munmap(pages->file, TL_FIRST_VIEW);
    for (int n = 0; n < TL_VIEWS; n++)
        if (pages->views[n])
            munmap(pages->views[n], tl_pages_view_size(n));
}

static char *get_view(tl_pages *pages, int n)
{
    char *view = pages->views[n], *none = NULL;
    if (view || !(view = map_again(pages->views[0], tl_pages_view_size(n))))
        return view;
    if (!atomic_compare_exchange_strong(&pages->views[n], &none, view))
        munmap(view, tl_pages_view_size(n));
    return pages->views[n];
}

/* Writing to a hole on a full disk raises SIGBUS. Asking first gives an error instead. It asks for
 * little at first, which is what keeps a short-lived child cheap. */
static bool back(tl_pages *pages, char *view, size_t size)
{
    size_t step = size < TL_FIRST_VIEW ? (size_t)getpagesize() : TL_FIRST_VIEW;
    size_t from = pages->backed, to = (size + step - 1) / step * step;
    if (size <= from)
        return true;
    if (madvise(view + from, to - from, TL_MADV_POPULATE_WRITE) != 0 &&
        (errno == EFAULT || errno == ENOMEM)) /* and not an old kernel, or a seccomp filter */
        return false;
    pages->backed = to;
    return true;
}

int tl_pages_reach(tl_pages *pages, size_t size)
{
    TL_KEEP_ERRNO;
    if (size > pages->limit)
        return -1;
    int n = 0;
    while (tl_pages_view_size(n) < size)
        n++;
    for (int longer = n; longer < TL_VIEWS; longer++)
        n = pages->views[longer] ? longer : n;
    char *view = get_view(pages, n);
    return view && back(pages, view, size) ? n : -1;
}

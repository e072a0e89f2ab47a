#include "measure/record/journals.h"

#include "core/base/file.h"
#include "core/base/format.h"
#include "runtime/journal/pages.h"
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct file_listing {
    tl_arena *arena;
    const char *extension;
    tl_strings names;
} file_listing;

static void list_file(const char *name, void *context)
{
    file_listing *listing = context;
    const char *dot = strrchr(name, '.');
    if (dot && strcmp(dot, listing->extension) == 0)
        TL_APPEND(listing->arena, &listing->names, tl_arena_copy(listing->arena, name));
}

static int by_name(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

tl_strings tl_recorded_files(tl_arena *arena, const char *folder, const char *extension)
{
    file_listing listing = {.arena = arena, .extension = extension};
    tl_directory_each(folder, list_file, &listing);
    if (listing.names.count)
        qsort(listing.names.items, listing.names.count, sizeof *listing.names.items, by_name);
    return listing.names;
}

int tl_recorded_file_open(const char *folder, const char *name)
{
    char path[PATH_MAX];
    struct stat file;
    tl_format(path, sizeof path, "%s/%s", folder, name);
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0 || (fstat(fd, &file) == 0 && S_ISREG(file.st_mode)))
        return fd;
    close(fd);
    return -1;
}

typedef struct journal_walk {
    tl_journal_kind kind;
    void (*visit)(tl_journal_view journal, void *context);
    void *context;
    tl_journal_losses losses;
} journal_walk;

static bool read_head(int fd, off_t at, tl_journal_head *head)
{
    return pread(fd, head, sizeof *head, at) == sizeof *head;
}

/* Only the part in use is mapped: on a full tmpfs, even reading a hole raises SIGBUS. A place that
 * is empty belongs to a child that made a file of its own, or was killed as it began. */
static void read_place(journal_walk *walk, int fd, off_t at, off_t file_size)
{
    tl_journal_head head;
    if (!read_head(fd, at, &head) || !head.magic)
        return;
    uint64_t used = head.used, room = TL_MIN((uint64_t)(file_size - at), TL_LARGEST_JOURNAL);
    size_t size = TL_MIN(used, room);
    bool is_sound = head.magic == TL_JOURNAL_MAGIC && head.kind == walk->kind && head.rate &&
                    size >= sizeof head;
    void *bytes = is_sound ? mmap(NULL, size, PROT_READ, MAP_SHARED, fd, at) : MAP_FAILED;
    if (bytes == MAP_FAILED) {
        walk->losses.unreadable++;
        return;
    }
    madvise(bytes, size, MADV_RANDOM);
    walk->visit((tl_journal_view){bytes, size}, walk->context);
    munmap(bytes, size);
}

/* The magic number's last character is the version. */
static bool is_of_another_release(uint64_t magic)
{
    return magic != TL_JOURNAL_MAGIC && magic << 16 == TL_JOURNAL_MAGIC << 16;
}

static void read_file(journal_walk *walk, int fd)
{
    struct stat file;
    tl_journal_head first;
#ifdef POSIX_FADV_RANDOM /* reading ahead would fill the cache with the zeros between the places \
                          */
    posix_fadvise(fd, 0, 0, POSIX_FADV_RANDOM);
#endif
    if (fstat(fd, &file) != 0 || !read_head(fd, 0, &first))
        first.magic = 0;
    if (first.magic != TL_JOURNAL_MAGIC) {
        ++*(is_of_another_release(first.magic) ? &walk->losses.other_release
                                               : &walk->losses.unreadable);
        return;
    }
    walk->losses.unreadable += first.lost_children;
    for (uint64_t place = 0; first.kind == walk->kind && place <= first.children; place++) {
        off_t at = (off_t)(place * TL_LARGEST_JOURNAL);
        if (at >= file.st_size)
            break;
        read_place(walk, fd, at, file.st_size);
    }
}

tl_journal_losses tl_journals_each(const char *folder, tl_journal_kind kind,
                                   void (*visit)(tl_journal_view journal, void *context),
                                   void *context)
{
    tl_arena arena = {0};
    journal_walk walk = {.kind = kind, .visit = visit, .context = context};
    tl_strings names = tl_recorded_files(&arena, folder, TL_JOURNAL_EXTENSION);
    TL_EACH(name, &names) {
        int fd = tl_recorded_file_open(folder, *name);
        read_file(&walk, fd);
        if (fd >= 0)
            close(fd);
    }
    walk.losses.unreadable += arena.failed;
    tl_arena_free(&arena);
    return walk.losses;
}

#include "measure/record/journals.h"

#include "core/base/file.h"
#include "core/base/format.h"
#include "core/base/index.h"
#include "core/base/monotonic.h"
#include "core/base/process.h"
#include "core/base/sort.h"
#include "core/base/strings.h"
#include "runtime/journal/pages.h"
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static int by_name(const void *left, const void *right, TL_UNUSED const void *context)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

tl_strings tl_recorded_files(tl_arena *arena, const char *folder, const char *extension)
{
    tl_strings names = {0};
    for (tl_directory files = {.path = folder}; tl_directory_next(&files);)
        if (tl_ends_with(files.name, extension))
            TL_APPEND(arena, &names, tl_arena_copy(arena, files.name));
    TL_SORT(arena, &names, by_name);
    return names;
}

int tl_recorded_file_open(const char *folder, const char *name, int access)
{
    char path[PATH_MAX];
    struct stat file;
    tl_format(path, sizeof path, "%s/%s", folder, name);
    int fd = open(path, access | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0 || (fstat(fd, &file) == 0 && S_ISREG(file.st_mode)))
        return fd;
    close(fd);
    return -1;
}

typedef struct journal_walk {
    tl_place_visitor *visit;
    void *context;
    tl_journal_losses losses;
} journal_walk;

static off_t offset_of(const tl_journal_place *place)
{
    return (off_t)(place->number * TL_LARGEST_JOURNAL);
}

/* A place that is empty belongs to a child that made a file of its own, or was killed as it began.
 */
static void visit_place(journal_walk *walk, tl_journal_place place, uint64_t kind, off_t file_size)
{
    tl_journal_head head;
    if (pread(place.fd, &head, sizeof head, offset_of(&place)) != sizeof head || !head.magic)
        return;
    uint64_t used = head.used;
    uint64_t room = TL_MIN((uint64_t)(file_size - offset_of(&place)), TL_LARGEST_JOURNAL);
    place.head = &head;
    place.size = TL_MIN(used, room);
    if (head.magic == TL_JOURNAL_MAGIC && head.kind == kind && head.rate &&
        place.size >= sizeof head)
        walk->visit(&place, walk->context);
    else
        walk->losses.unreadable++;
}

/* The magic number's last character is the version. */
static bool is_of_another_release(uint64_t magic)
{
    enum { VERSION_BITS = 16 }; /* with the zero after it */
    return magic << VERSION_BITS == TL_JOURNAL_MAGIC << VERSION_BITS;
}

static void visit_file(journal_walk *walk, const char *name, int fd)
{
    struct stat file;
    tl_journal_head first;
#ifdef POSIX_FADV_RANDOM
    /* Reading ahead would fill the cache with the zeros between the places. */
    posix_fadvise(fd, 0, 0, POSIX_FADV_RANDOM);
#endif
    if (fstat(fd, &file) != 0 || pread(fd, &first, sizeof first, 0) != sizeof first)
        first.magic = 0;
    if (first.magic != TL_JOURNAL_MAGIC) {
        bool is_other = is_of_another_release(first.magic);
        walk->losses.other_release += is_other;
        walk->losses.unreadable += !is_other;
        return;
    }
    walk->losses.unreadable += first.lost_children;
    tl_journal_place place = {.file = name, .fd = fd, .inode = file.st_ino};
    for (; place.number <= first.children && offset_of(&place) < file.st_size; place.number++)
        if (!tl_place_is_vacant(&first, place.number))
            visit_place(walk, place, first.kind, file.st_size);
}

tl_journal_losses tl_journals_each(const char *folder, int access, tl_place_visitor *visit,
                                   void *context)
{
    tl_arena arena = {0};
    journal_walk walk = {.visit = visit, .context = context};
    tl_strings names = tl_recorded_files(&arena, folder, TL_JOURNAL_EXTENSION);
    TL_EACH(name, &names) {
        int fd = tl_recorded_file_open(folder, *name, access);
        visit_file(&walk, *name, fd);
        if (fd >= 0)
            close(fd);
    }
    walk.losses.unreadable += arena.failed;
    tl_arena_free(&arena);
    return walk.losses;
}

tl_journal_copy tl_journal_copy_of(tl_arena *arena, const tl_journal_place *place)
{
    tl_journal_copy copy = {.head = tl_arena_alloc(arena, 1, place->size)};
    if (!copy.head ||
        pread(place->fd, copy.head, place->size, offset_of(place)) != (ssize_t)place->size)
        return (tl_journal_copy){0};
    copy.head->used = place->size;
    if (copy.head->kind == TL_JOURNAL_PROCESS)
        copy.process =
            tl_entry_after(tl_copy_view(copy.head), NULL, TL_ENTRY_PROCESS, sizeof *copy.process);
    return copy;
}

tl_journal_head *tl_journal_map(const tl_journal_place *place)
{
    void *bytes =
        mmap(NULL, place->size, PROT_READ | PROT_WRITE, MAP_SHARED, place->fd, offset_of(place));
    if (bytes == MAP_FAILED)
        return NULL;
    madvise(bytes, place->size, MADV_RANDOM);
    return bytes;
}

void tl_journal_set_add(tl_journal_set *set, const tl_journal_place *place)
{
    tl_journal_copy copy = tl_journal_copy_of(&set->arena, place);
    if (copy.head)
        TL_APPEND(&set->arena, &set->copies, copy);
    else
        set->losses.unreadable++;
}

static void add_to_set(const tl_journal_place *place, void *set)
{
    tl_journal_set_add(set, place);
}

void tl_journal_set_take(tl_journal_set *set, const char *folder)
{
    set->time = tl_monotonic_ns();
    tl_journal_losses_add(&set->losses, tl_journals_each(folder, O_RDONLY, add_to_set, set));
}

/* A pid has a journal of each kind for each program that it has run. The latest is in use. */
void tl_journal_set_mark_running(tl_journal_set *set)
{
    tl_index owners = {.arena = &set->arena};
    TL_LIST(tl_journal_copy *) latest = {0};
    TL_EACH(copy, &set->copies) {
        tl_journal_copy **known =
            TL_INDEXED(&owners, &latest, "", copy->head->kind << 32 ^ copy->head->pid);
        if (known && (!*known || (*known)->head->started < copy->head->started))
            *known = copy;
    }
    TL_EACH(copy, &latest)
        (*copy)->is_running = tl_recorded_pid_is_alive((*copy)->head->pid);
}

bool tl_recorded_pid_is_alive(uint64_t pid)
{
    return pid && pid <= INT_MAX && tl_process_is_alive((pid_t)pid);
}

bool tl_recorded_pid_is_gone(uint64_t pid)
{
    return !pid || pid > INT_MAX || (kill((pid_t)pid, 0) != 0 && errno == ESRCH);
}

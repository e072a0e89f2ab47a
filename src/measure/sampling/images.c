#include "measure/sampling/images.h"

#include "core/base/format.h"
#include "core/base/monotonic.h"
#include "core/base/strings.h"
#include "core/symbols/copies.h"
#include "core/symbols/vdso.h"
#include "measure/sampling/proc.h"
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The rings fill while a file is being copied. */
enum { LARGEST_COPY = 32 << 20 };

enum { MOST_PER_IMAGE = 2 }; /* descriptors: of a file and of its copy */

#define DELETED " (deleted)"

bool tl_images_open(tl_images *images, const char *folder, uint64_t descriptors)
{
    *images = (tl_images){.count = TL_FIRST_IMAGE, .descriptors = descriptors};
    images->folder = tl_arena_copy(&images->arena, folder);
    images->all = tl_arena_alloc(&images->arena, TL_MOST_IMAGES, sizeof *images->all);
    return !images->arena.failed;
}

void tl_images_close(tl_images *images)
{
    for (unsigned i = TL_FIRST_IMAGE; i < images->count; i++) {
        tl_elf_code_close(&images->all[i].code);
        if (images->all[i].fd >= 0)
            close(images->all[i].fd);
        if (images->all[i].original >= 0)
            close(images->all[i].original);
    }
    tl_arena_free(&images->arena);
    *images = (tl_images){0};
}

static tl_code_image *add_image(tl_images *images)
{
    images->overflowed |= images->count == TL_MOST_IMAGES || images->descriptors < MOST_PER_IMAGE;
    if (images->overflowed)
        return NULL;
    images->descriptors--;
    images->all[images->count] = (tl_code_image){.fd = -1, .original = -1};
    return &images->all[images->count++];
}

/* A new file may get the inode number of one just deleted, but it gets another generation. Not
 * every file system tells it. musl's ioctl takes an int, which this request does not fit. */
static bool is_other_generation(int fd, uint64_t generation)
{
    long found = 0; /* the request is FS_IOC_GETVERSION, whose header clashes with libc's */
    return generation && syscall(SYS_ioctl, fd, _IOR('v', 1, long), &found) == 0 &&
           (uint32_t)found != (uint32_t)generation;
}

/* Opening a device or a pipe may have effects, so the path is looked at first. */
static int open_if_inode(const char *path, const tl_mapped_range *code)
{
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode) || file.st_ino != code->inode)
        return -1;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd >= 0 && (fstat(fd, &file) != 0 || file.st_ino != code->inode ||
                    is_other_generation(fd, code->generation))) {
        close(fd);
        return -1;
    }
    return fd;
}

/* The first way works in a container, and the second after the thread has ended. Of a file that has
 * been replaced, anyone can reach the program's own, and only root a library's. */
static int open_mapped(pid_t thread, const tl_mapped_range *code, const char *name)
{
    char path[PATH_MAX + 32];
    tl_format(path, sizeof path, "/proc/%d/root%s", thread, name);
    int fd = open_if_inode(path, code);
    fd = fd >= 0 ? fd : open_if_inode(name, code);
    tl_format(path, sizeof path, "/proc/%d/exe", thread);
    fd = fd >= 0 ? fd : open_if_inode(path, code);
    tl_format(path, sizeof path, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, thread, code->start,
              code->end);
    return fd >= 0 ? fd : open_if_inode(path, code);
}

/* A rename changes only the second time, and an archive may set the first to anything. */
static bool was_written_since(const struct stat *file, uint64_t monotonic)
{
    uint64_t then = tl_clock_ns(CLOCK_REALTIME) - (tl_monotonic_ns() - monotonic);
    return monotonic && tl_timespec_ns(file->st_mtim) > then &&
           tl_timespec_ns(file->st_ctim) > then;
}

/* Leaves in the folder a copy of the file, or else a link to our descriptor. Returns a descriptor
 * of the copy, or -1. */
static int keep(const tl_images *images, tl_code_image *image)
{
    char ours[32], copy[PATH_MAX];
    tl_format(ours, sizeof ours, "/proc/self/fd/%d", image->fd);
    bool copies = !tl_code_is_packaged(image->path) && image->file.st_size <= LARGEST_COPY;
    image->stamp = tl_code_keep(ours, copies ? images->folder : NULL);
    if (!tl_code_copy_path(copy, sizeof copy, images->folder, image->stamp))
        return -1;
    if (copies && tl_code_matches(copy, image->stamp))
        return open(copy, O_RDONLY | O_CLOEXEC);
    unlink(copy);
    TL_UNUSED int linked = symlink(ours, copy);
    return -1;
}

static void open_file(tl_images *images, tl_code_image *image, pid_t thread,
                      const tl_mapped_range *code, uint64_t time)
{
    image->fd = open_mapped(thread, code, image->path);
    if (image->fd < 0)
        return;
    int copy = fstat(image->fd, &image->file) == 0 ? keep(images, image) : -1;
    struct stat now;
    bool is_other_build = fstat(image->fd, &now) != 0 || was_written_since(&now, time);
    if (is_other_build) {
        close(image->fd);
        if (copy >= 0)
            close(copy);
        image->fd = -1;
        image->stamp = 0;
    } else if (copy >= 0) {
        image->original = image->fd;
        image->fd = copy;
        images->descriptors--;
    }
}

/* While we hold a file open, no other gets its inode number, but it can be written over. Its path
 * is asked first, since the snapshots of a Btrfs volume share their numbers. */
static bool is_same_build(const tl_code_image *image, pid_t thread, const tl_mapped_range *code)
{
    char path[PATH_MAX + 32];
    struct stat file;
    if (image->is_generated || image->fd < 0 || image->inode != code->inode ||
        image->device != code->device)
        return false;
    if (!code->inode) /* the vDSO */
        return true;
    tl_format(path, sizeof path, "/proc/%d/root%s", thread, code->path);
    bool is_at_path =
        (stat(path, &file) == 0 || stat(code->path, &file) == 0) && file.st_ino == code->inode;
    if (!is_at_path && (!tl_starts_with(code->path, image->path) ||
                        fstat(image->original >= 0 ? image->original : image->fd, &file) != 0))
        return false;
    return file.st_size == image->file.st_size &&
           tl_timespec_ns(file.st_mtim) == tl_timespec_ns(image->file.st_mtim);
}

/* A file that could not be had holds no descriptor, and needs one image however often it is mapped.
 * Takes back the newest image if an earlier one will do. Returns the number of the one to use. */
static unsigned settle_lost(tl_images *images)
{
    const tl_code_image *lost = &images->all[images->count - 1];
    images->descriptors++;
    for (const tl_code_image *old = &images->all[TL_FIRST_IMAGE]; old < lost; old++)
        if (old->fd < 0 && old->inode == lost->inode && strcmp(old->path, lost->path) == 0) {
            images->count--;
            return (unsigned)(old - images->all);
        }
    return images->count - 1;
}

/* Runtimes map these to write code into. */
static bool is_anonymous(const char *path)
{
    return *path != '/' || tl_starts_with(path, "//anon") || tl_starts_with(path, "/memfd:") ||
           tl_starts_with(path, "/dev/zero") || tl_starts_with(path, "/anon_hugepage") ||
           tl_starts_with(path, "/SYSV");
}

/* A program may be run from a memfd, too. */
static bool is_program_in_memory(pid_t thread, const tl_mapped_range *code)
{
    char path[32];
    struct stat file;
    tl_format(path, sizeof path, "/proc/%d/exe", thread);
    return code->inode && stat(path, &file) == 0 && file.st_ino == code->inode;
}

unsigned tl_images_add_file(tl_images *images, pid_t thread, const tl_mapped_range *code,
                            uint64_t time)
{
    bool is_vdso = strcmp(code->path, "[vdso]") == 0;
    if (!is_vdso && is_anonymous(code->path) && !is_program_in_memory(thread, code))
        return 0;
    for (unsigned i = images->count; i-- > TL_FIRST_IMAGE;)
        if (is_same_build(&images->all[i], thread, code))
            return i;
    tl_code_image *image = add_image(images);
    if (!image)
        return TL_IMAGE_UNKNOWN;
    size_t length = strlen(code->path) - (tl_ends_with(code->path, DELETED) ? strlen(DELETED) : 0);
    image->path = is_vdso ? "linux-vdso.so.1"
                          : tl_arena_format(&images->arena, "%.*s", (int)length, code->path);
    image->device = code->device;
    image->inode = code->inode;
    if (is_vdso)
        image->fd = tl_vdso_open();
    else
        open_file(images, image, thread, code, time);
    tl_elf_code_open(&image->code, image->fd);
    return image->fd < 0 ? settle_lost(images) : images->count - 1;
}

unsigned tl_images_add_generated(tl_images *images, pid_t pid)
{
    tl_code_image *image = add_image(images);
    if (!image)
        return TL_IMAGE_UNKNOWN;
    tl_process_identity who = tl_proc_identity(pid);
    image->is_generated = true;
    image->user = who.user;
    image->born = who.born;
    /* A container's or a service's own /tmp can be reached only while the process lives. */
    char folder[32];
    tl_format(folder, sizeof folder, "/proc/%d/root/tmp", pid);
    image->fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    image->fd = image->fd >= 0 ? image->fd : open("/tmp", O_PATH | O_DIRECTORY | O_CLOEXEC);
    image->path = tl_arena_format(&images->arena, "perf-%d.map", who.own_pid);
    return images->count - 1;
}

#include "measure/record/target.h"

#include "core/base/file.h"
#include "core/base/format.h"
#include "core/base/proc_linux.h"
#include "measure/sampling/elf_code.h"
#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

enum { SCRIPT_DEPTH = 4, SCRIPT_LINE = 256, CHILDRENS_USER_TIME = 16, CHILDRENS_SYSTEM_TIME = 17 };

#ifdef __GLIBC__
static const bool we_use_musl = false;
#else
static const bool we_use_musl = true;
#endif

static const char *search_path(tl_arena *arena, const char *name)
{
    char found[PATH_MAX];
    return tl_file_find_program(name, found, sizeof found) == 0 ? tl_arena_copy(arena, found)
                                                                : name;
}

static const char *fault_of_elf(int fd, const char *start, const char *path)
{
    char loader[PATH_MAX] = "";
    if (start[EI_CLASS] != ELFCLASS64)
        return "is a 32-bit program; build it for 64 bits";
    if (!tl_elf_loader(fd, loader, sizeof loader)) {
        if (!strstr(path, "/ld-linux") && !strstr(path, "/ld-musl") && !strstr(path, "/ld.so"))
            return "is statically linked, so no library can be preloaded into it; link it "
                   "dynamically, or for --heap, with $(pkg-config --static --libs tally-heap)";
        tl_format(loader, sizeof loader, "%s", path); /* it is a loader, run as a command */
    }
    if ((strstr(loader, "ld-musl") != NULL) == we_use_musl)
        return NULL;
    return we_use_musl ? "uses glibc, and this tally was built for musl; build both for one libc"
                       : "uses musl, and this tally was built for glibc; build both for one libc";
}

/* The loader ignores LD_PRELOAD only if the program gains something by these. */
static bool gains_privileges(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 &&
           ((file.st_mode & S_ISUID && file.st_uid != getuid()) ||
            (file.st_mode & S_ISGID && file.st_gid != getgid()) ||
            (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0));
}

static const char *fault_of(const char *path, char start[SCRIPT_LINE])
{
    if (gains_privileges(path))
        return "is setuid or setgid, or has file capabilities, so the loader ignores LD_PRELOAD; "
               "record a plain copy of it";
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return NULL;
    bool is_elf = read(fd, start, SCRIPT_LINE - 1) > 0 && memcmp(start, ELFMAG, SELFMAG) == 0;
    const char *fault = is_elf ? fault_of_elf(fd, start, path) : NULL;
    close(fd);
    return fault;
}

const char *tl_target_fault(tl_arena *arena, const char *command)
{
    const char *path = search_path(arena, command);
    for (int depth = 0; depth < SCRIPT_DEPTH; depth++) {
        char start[SCRIPT_LINE] = "";
        const char *fault = fault_of(path, start);
        if (fault)
            return tl_arena_format(arena, "%s %s", path, fault);
        if (strncmp(start, "#!", 2) != 0)
            break;
        const char *word = start + 2 + strspn(start + 2, " \t");
        path = tl_arena_format(arena, "%.*s", (int)strcspn(word, " \t\n"), word);
    }
    return NULL;
}

bool tl_target_has_spans(const char *command)
{
    char path[PATH_MAX];
    if (tl_file_find_program(command, path, sizeof path) != 0)
        return false;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    bool has_spans =
        tl_elf_has_symbol(fd, "tally_span_begin") || tl_elf_has_symbol(fd, "tally_scope_enter_");
    close(fd);
    return has_spans;
}

uint64_t tl_target_childrens_time(pid_t ended)
{
    char path[32], line[1024];
    tl_format(path, sizeof path, "/proc/%d/stat", ended);
    tl_file_read_line(path, line, sizeof line);
    const char *user = tl_proc_field(line, CHILDRENS_USER_TIME);
    const char *kernel = tl_proc_field(line, CHILDRENS_SYSTEM_TIME);
    uint64_t ticks = kernel ? strtoull(user, NULL, 10) + strtoull(kernel, NULL, 10) : 0;
    return ticks * (1000000000 / (uint64_t)sysconf(_SC_CLK_TCK));
}

#include "measure/record/target.h"

#include "core/base/file.h"
#include "core/run/index.h"
#include "runtime/preload/notes.h"
#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

enum { SCRIPT_DEPTH = 4, MOST_ESCAPES = 5, LONGEST_NOTES = 1 << 28 };

typedef union file_start {
    Elf64_Ehdr elf;
    char line[256];
} file_start;

static const char *search_path(tl_arena *arena, const char *name)
{
    char found[PATH_MAX];
    return tl_file_find_program(name, found, sizeof found) == 0 ? tl_arena_copy(arena, found)
                                                                : name;
}

static bool names_a_loader(int fd, const Elf64_Ehdr *elf)
{
    for (unsigned i = 0; i < elf->e_phnum; i++) {
        Elf64_Phdr segment;
        off_t at = (off_t)(elf->e_phoff + i * sizeof segment);
        if (pread(fd, &segment, sizeof segment, at) == sizeof segment &&
            segment.p_type == PT_INTERP)
            return true;
    }
    return false;
}

static const char *fault_of_elf(int fd, const Elf64_Ehdr *elf)
{
    if (elf->e_ident[EI_CLASS] != ELFCLASS64)
        return "is a 32-bit program; build it for 64 bits";
    if (!names_a_loader(fd, elf))
        return "is statically linked, so no library can be preloaded into it; link it dynamically, "
               "or for --heap, with $(pkg-config --static --libs tally-heap)";
    return NULL;
}

static const char *fault_of(const char *path, file_start *start)
{
    struct stat file;
    if (stat(path, &file) == 0 &&
        (file.st_mode & (S_ISUID | S_ISGID) || getxattr(path, "security.capability", NULL, 0) > 0))
        return "is setuid or setgid, or has file capabilities, so the loader ignores LD_PRELOAD; "
               "record a plain copy of it";
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    bool is_elf =
        read(fd, start, sizeof *start - 1) > 0 && memcmp(start->line, ELFMAG, SELFMAG) == 0;
    const char *fault = is_elf ? fault_of_elf(fd, &start->elf) : NULL;
    close(fd);
    return fault;
}

/* Of the program, or of the interpreter that it names. */
static const char *fault_behind(tl_arena *arena, const char *path)
{
    for (int depth = 0; depth < SCRIPT_DEPTH; depth++) {
        file_start start = {.line = ""};
        const char *fault = fault_of(path, &start);
        if (fault)
            return tl_arena_format(arena, "%s %s", path, fault);
        if (strncmp(start.line, "#!", 2) != 0)
            break;
        const char *word = start.line + 2 + strspn(start.line + 2, " \t");
        path = tl_arena_format(arena, "%.*s", (int)strcspn(word, " \t\n"), word);
    }
    return NULL;
}

const char *tl_target_diagnose(tl_arena *arena, const char *command)
{
    const char *path = search_path(arena, command), *fault = fault_behind(arena, path);
    if (fault)
        return fault;
    return tl_arena_format(arena,
                           "%s left no record; check that it uses glibc's loader, that TMPDIR has "
                           "room, and that ulimit -f and -v allow a file of 64 KiB",
                           path);
}

static const char *escape_of(tl_arena *arena, const char *note)
{
    const char *path = search_path(arena, note + 1);
    if (access(path, X_OK) != 0) /* a shell tries each folder of PATH */
        return NULL;
    const char *fault = fault_behind(arena, path);
    if (fault || note[0] == TL_STARTED_WITH_US)
        return fault;
    return tl_arena_format(arena,
                           "%s was started without LD_PRELOAD and the TALLY_ variables; pass them "
                           "on, or record it by itself",
                           path);
}

void tl_target_warn_of_escapes(tl_arena *arena, const char *folder, tl_strings *warnings)
{
    tl_text notes = {0};
    tl_index seen = {.arena = arena};
    size_t distinct = 0, escapes = 0;
    tl_file_read(tl_arena_format(arena, "%s/" TL_STARTED_FILE, folder), LONGEST_NOTES, &notes);
    const char *all = tl_text_string(&notes);
    for (const char *note = all; note < all + notes.length; note += strlen(note) + 1) {
        if (!*note || tl_index_of(&seen, note, 0) != distinct)
            continue;
        distinct++;
        const char *escape = escape_of(arena, note);
        if (escape && escapes++ < MOST_ESCAPES)
            TL_APPEND(
                arena, warnings,
                tl_arena_format(
                    arena, "the figures may leave out a program that the command ran: %s", escape));
    }
    tl_text_free(&notes);
}

#include "core/exact/program.h"

#include "core/base/compiler.h"
#include "core/exact/system.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static bool read_at(int fd, void *out, size_t size, uint64_t offset)
{
    return tl_syscall(SYS_pread64, fd, out, size, offset) == (long)size;
}

static int read_headers(tl_elf *elf)
{
    const Elf64_Ehdr *header = &elf->header;
    if (!read_at(elf->fd, &elf->header, sizeof *header, 0) ||
        memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
        return -ENOEXEC;
    if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_machine != EM_X86_64 ||
        header->e_phnum > TL_ELF_SEGMENTS)
        return -ENOTSUP;
    bool whole =
        (header->e_type == ET_EXEC || header->e_type == ET_DYN) &&
        header->e_phentsize == sizeof(Elf64_Phdr) &&
        read_at(elf->fd, elf->segments, header->e_phnum * sizeof(Elf64_Phdr), header->e_phoff);
    return whole && tl_elf_next(elf, PT_LOAD, NULL) ? 0 : -ENOEXEC;
}

void tl_elf_close(tl_elf *elf)
{
    if (elf->fd >= 0)
        tl_syscall(SYS_close, elf->fd);
    elf->fd = -1;
}

int tl_elf_open(tl_elf *elf, const char *path)
{
    *elf = (tl_elf){.fd = (int)tl_syscall(SYS_open, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
    int status = elf->fd < 0 ? elf->fd : read_headers(elf);
    if (status < 0)
        tl_elf_close(elf);
    return status;
}

const Elf64_Phdr *tl_elf_next(const tl_elf *elf, uint32_t type, const Elf64_Phdr *previous)
{
    const Elf64_Phdr *end = elf->segments + elf->header.e_phnum;
    for (const Elf64_Phdr *s = previous ? previous + 1 : elf->segments; s < end; s++)
        if (s->p_type == type)
            return s;
    return NULL;
}

static int refuse(tl_program_files *program, const char *why)
{
    program->why = why;
    return -ENOTSUP;
}

static bool names_a_sanitizer(const char *name, size_t room)
{
    static const char *const marks[] = {"__asan_init", "__tsan_init", "__msan_init", "__lsan_init",
                                        "libasan.so",  "libtsan.so",  "liblsan.so"};
    for (size_t i = 0; i < TL_COUNT(marks); i++)
        if (name[0] == marks[i][0] && strlen(marks[i]) <= room &&
            memcmp(name, marks[i], strlen(marks[i])) == 0)
            return true;
    return false;
}

static uint64_t file_offset(const tl_elf *elf, uint64_t address)
{
    for (const Elf64_Phdr *s = NULL; (s = tl_elf_next(elf, PT_LOAD, s));)
        if (address - s->p_vaddr < s->p_filesz)
            return address - s->p_vaddr + s->p_offset;
    return UINT64_MAX;
}

static bool strings_name_a_sanitizer(const tl_elf *elf, const char *file, uint64_t size)
{
    const Elf64_Phdr *dynamic = tl_elf_next(elf, PT_DYNAMIC, NULL);
    if (!dynamic || dynamic->p_offset > size || dynamic->p_filesz > size - dynamic->p_offset)
        return false;
    uint64_t start = UINT64_MAX, length = 0;
    for (uint64_t at = 0; at + sizeof(Elf64_Dyn) <= dynamic->p_filesz; at += sizeof(Elf64_Dyn)) {
        Elf64_Dyn entry;
        memcpy(&entry, file + dynamic->p_offset + at, sizeof entry);
        if (entry.d_tag == DT_STRTAB)
            start = file_offset(elf, entry.d_un.d_ptr);
        if (entry.d_tag == DT_STRSZ)
            length = entry.d_un.d_val;
    }
    if (start > size || length > size - start)
        return false;
    for (uint64_t i = 1; i < length; i++)
        if (!file[start + i - 1] && names_a_sanitizer(file + start + i, length - i))
            return true;
    return false;
}

static bool is_sanitized(const tl_elf *elf, uint64_t size)
{
    long file = tl_syscall(SYS_mmap, 0, size, PROT_READ, MAP_PRIVATE, elf->fd, 0);
    if (tl_failed(file))
        return false;
    bool found = strings_name_a_sanitizer(elf, (const char *)file, size);
    tl_syscall(SYS_munmap, file, size);
    return found;
}

static bool needs_reserved_addresses(const tl_elf *elf)
{
    for (const Elf64_Phdr *s = NULL; (s = tl_elf_next(elf, PT_LOAD, s));)
        if (elf->header.e_type == ET_EXEC && s->p_vaddr < TL_RESERVED_END &&
            s->p_vaddr + s->p_memsz > TL_RESERVED_START)
            return true;
    return false;
}

static bool gains_privileges(int fd, const struct stat *file)
{
    return ((file->st_mode & S_ISUID) && file->st_uid != tl_syscall(SYS_geteuid)) ||
           ((file->st_mode & S_ISGID) && file->st_gid != tl_syscall(SYS_getegid)) ||
           tl_syscall(SYS_fgetxattr, fd, "security.capability", 0, 0) > 0;
}

static int open_linker(tl_program_files *program)
{
    const Elf64_Phdr *interp = tl_elf_next(&program->executable, PT_INTERP, NULL);
    char path[4096] = "";
    if (!interp)
        return 0;
    if (interp->p_filesz >= sizeof path ||
        !read_at(program->executable.fd, path, interp->p_filesz, interp->p_offset))
        return -ENOEXEC;
    int status = tl_elf_open(&program->linker, path);
    return status == -ENOTSUP ? -ELIBBAD : status;
}

static int check_executable(tl_program_files *program, const struct stat *file)
{
    if (gains_privileges(program->executable.fd, file))
        return refuse(program, "is setuid, setgid or has capabilities; count a plain copy");
    if (is_sanitized(&program->executable, (uint64_t)file->st_size))
        return refuse(program, "is built with a sanitizer; count a build without one");
    const Elf64_Phdr *first = tl_elf_next(&program->executable, PT_LOAD, NULL);
    if (first && first->p_vaddr == TL_TRANSLATOR_START)
        return refuse(program,
                      "was started by the command, which counts for itself; run that directly");
    if (needs_reserved_addresses(&program->executable))
        return refuse(program, "is linked at addresses that the translator uses; link with -pie");
    return open_linker(program);
}

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

/* Splits "#!INTERPRETER [ARGUMENT]" as the kernel does. Returns the interpreter, or NULL. */
static const char *read_script(tl_program_files *program, const char *path, char *line)
{
    memset(line, 0, TL_SCRIPT_LINE);
    long fd = tl_syscall(SYS_open, path, O_RDONLY | O_CLOEXEC);
    tl_syscall(SYS_read, fd, line, TL_SCRIPT_LINE - 1);
    tl_syscall(SYS_close, fd);
    if (line[0] != '#' || line[1] != '!')
        return NULL;

    char *end = line, *interpreter = line + 2;
    while (*end && *end != '\n')
        end++;
    while (is_blank(end[-1]))
        end--;
    *end = '\0';
    while (is_blank(*interpreter))
        interpreter++;
    char *argument = interpreter;
    while (*argument && !is_blank(*argument))
        argument++;
    while (is_blank(*argument))
        *argument++ = '\0';

    if (program->word_count == 0)
        program->words[program->word_count++] = path;
    if (*argument)
        program->words[program->word_count++] = argument;
    program->words[program->word_count++] = interpreter;
    return *interpreter ? interpreter : NULL;
}

static int check_permission(const char *path, struct stat *file)
{
    long status = tl_syscall(SYS_stat, path, file);
    if (status < 0)
        return (int)status;
    return S_ISREG(file->st_mode) ? (int)tl_syscall(SYS_access, path, X_OK) : -EACCES;
}

static int follow_scripts(tl_program_files *program, const char *path)
{
    for (size_t depth = 0; depth < TL_SCRIPT_DEPTH; depth++) {
        struct stat file = {0};
        int status = check_permission(path, &file);
        if (status < 0)
            return status;
        status = tl_elf_open(&program->executable, path);
        if (status == 0)
            return check_executable(program, &file);
        if (status == -EACCES)
            return refuse(program, "cannot be read; give it read permission");
        if (status == -ENOTSUP)
            return refuse(program, "is not an x86-64 program");
        if (status != -ENOEXEC)
            return status;
        path = read_script(program, path, program->lines[depth]);
        if (!path)
            return refuse(program, "is neither an x86-64 program nor a script that starts with #!");
    }
    return -ELOOP;
}

int tl_program_open(tl_program_files *program, const char *path)
{
    program->executable.fd = program->linker.fd = -1;
    program->word_count = 0;
    program->why = "could not be opened";
    int status = follow_scripts(program, path);
    if (status < 0)
        tl_program_close(program);
    return status;
}

void tl_program_close(tl_program_files *program)
{
    tl_elf_close(&program->executable);
    tl_elf_close(&program->linker);
}

#include "measure/sampling/elf_code.h"

#include "core/base/memory.h"
#include "core/base/sort.h"
#include "core/symbols/frame_index.h"
#include "measure/sampling/listed_names.h"
#include "runtime/stacks/entry.h"
#include <elf.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* An FDE starts with its length, the distance back to its CIE, and the distance to its code. */
typedef struct fde_start {
    uint32_t length, back;
    int32_t code;
} fde_start;

/* The rule for a PLT depends on the address's low bits, which an aligned base keeps. */
enum { BASE_ALIGNMENT = 4096 };

static bool read_at(int fd, void *bytes, size_t size, uint64_t offset)
{
    return offset <= INT64_MAX && pread(fd, bytes, size, (off_t)offset) == (ssize_t)size;
}

static bool read_header(int fd, Elf64_Ehdr *elf)
{
    return read_at(fd, elf, sizeof *elf, 0) && memcmp(elf->e_ident, ELFMAG, SELFMAG) == 0 &&
           elf->e_ident[EI_CLASS] == ELFCLASS64;
}

static bool read_segment(int fd, const Elf64_Ehdr *elf, size_t number, Elf64_Phdr *segment)
{
    return number < elf->e_phnum &&
           read_at(fd, segment, sizeof *segment, elf->e_phoff + number * sizeof *segment);
}

static bool read_section(int fd, const Elf64_Ehdr *elf, size_t number, Elf64_Shdr *section)
{
    return number < elf->e_shnum &&
           read_at(fd, section, sizeof *section, elf->e_shoff + number * sizeof *section);
}

static bool find_section(int fd, const char *name, Elf64_Shdr *section)
{
    Elf64_Ehdr elf;
    Elf64_Shdr names;
    char found[32];
    size_t size = strlen(name) + 1;
    if (size > sizeof found || !read_header(fd, &elf) ||
        !read_section(fd, &elf, elf.e_shstrndx, &names))
        return false;
    for (size_t i = 0; read_section(fd, &elf, i, section); i++)
        if (read_at(fd, found, size, names.sh_offset + section->sh_name) &&
            memcmp(found, name, size) == 0)
            return section->sh_type != SHT_NOBITS;
    return false;
}

/* Without section headers, .eh_frame_hdr leads to the table, which ends with its segment. */
static bool find_table_by_segments(int fd, Elf64_Shdr *table)
{
    Elf64_Ehdr elf;
    Elf64_Phdr s;
    tl_frame_index index;
    uint64_t address = 0;
    if (!read_header(fd, &elf))
        return false;
    for (size_t i = 0; read_segment(fd, &elf, i, &s); i++)
        if (s.p_type == PT_GNU_EH_FRAME && read_at(fd, &index, sizeof index, s.p_offset))
            address =
                s.p_vaddr + offsetof(tl_frame_index, frames) + (uint64_t)(int64_t)index.frames;
    for (size_t i = 0; address && read_segment(fd, &elf, i, &s); i++) {
        uint64_t into = address - s.p_vaddr;
        if (s.p_type == PT_LOAD && into < s.p_filesz) {
            *table = (Elf64_Shdr){
                .sh_addr = address, .sh_offset = s.p_offset + into, .sh_size = s.p_filesz - into};
            return true;
        }
    }
    return false;
}

/* The caller frees it. NULL if the section is too large, or is not all there. */
static char *copy_section(int fd, const Elf64_Shdr *section)
{
    struct stat file;
    if (section->sh_size > TL_LARGEST_TABLE || fstat(fd, &file) != 0 ||
        section->sh_size > (uint64_t)file.st_size)
        return NULL;
    char *bytes = malloc(section->sh_size + 1);
    if (bytes && read_at(fd, bytes, section->sh_size, section->sh_offset))
        return bytes;
    free(bytes);
    return NULL;
}

static char *read_named_section(int fd, const char *name, size_t *size)
{
    Elf64_Shdr section;
    if (!find_section(fd, name, &section))
        return NULL;
    *size = section.sh_size;
    return copy_section(fd, &section);
}

char *tl_elf_go_table(int fd, size_t *size)
{
    char *table = read_named_section(fd, ".gopclntab", size);
    return table ? table : read_named_section(fd, ".data.rel.ro.gopclntab", size);
}

bool tl_elf_code_open(tl_elf_code *code, int fd)
{
    Elf64_Ehdr elf;
    Elf64_Phdr s;
    *code = (tl_elf_code){.fd = fd};
    if (!read_header(fd, &elf))
        return false;
    for (size_t i = 0; code->segment_count < TL_MOST_CODE_SEGMENTS && read_segment(fd, &elf, i, &s);
         i++) {
        if (s.p_type != PT_LOAD || !(s.p_flags & PF_X))
            continue;
        code->segments[code->segment_count].offset = s.p_offset;
        code->segments[code->segment_count].address = s.p_vaddr;
        code->segments[code->segment_count++].size = s.p_filesz;
    }
    return code->segment_count;
}

void tl_elf_code_close(tl_elf_code *code)
{
    tl_unmap(code->table, code->table_size);
    free(code->go_table);
    code->table = code->go_table = NULL;
}

uint64_t tl_elf_code_address(const tl_elf_code *code, uint64_t offset)
{
    for (size_t i = 0; i < code->segment_count; i++)
        if (offset - code->segments[i].offset < code->segments[i].size)
            return code->segments[i].address + (offset - code->segments[i].offset);
    return offset;
}

bool tl_elf_code_read(const tl_elf_code *code, uint64_t address, void *bytes, size_t size)
{
    for (size_t i = 0; i < code->segment_count; i++) {
        uint64_t into = address - code->segments[i].address;
        if (into < code->segments[i].size && size <= code->segments[i].size - into)
            return read_at(code->fd, bytes, size, code->segments[i].offset + into);
    }
    return false;
}

static uint64_t base_of(const tl_elf_code *code)
{
    return code->segments[0].address & ~(uint64_t)(BASE_ALIGNMENT - 1);
}

/* Whether a record lies wholly within the table. */
static bool read_record(const char *table, size_t size, size_t at, fde_start *record)
{
    if (size - at < sizeof *record)
        return false;
    memcpy(record, table + at, sizeof *record);
    return record->length >= sizeof *record - sizeof record->length &&
           record->length <= size - at - sizeof record->length;
}

/* Counts the sound FDEs, and with an index, lists them there. Linkers give the address of an FDE's
 * code in 32 bits, relative to that field. */
static uint32_t list_functions(const char *table, const Elf64_Shdr *section, uint64_t base,
                               tl_frame_index *index, size_t index_size)
{
    uint32_t count = 0;
    fde_start fde, cie;
    for (size_t at = 0; read_record(table, section->sh_size, at, &fde);
         at += sizeof fde.length + fde.length) {
        size_t from = at + offsetof(fde_start, back);
        uint64_t start =
            section->sh_addr + at + offsetof(fde_start, code) + (uint64_t)(int64_t)fde.code - base;
        if (!fde.back || fde.back > from || start > INT32_MAX ||
            !read_record(table, section->sh_size, from - fde.back, &cie))
            continue;
        if (index)
            index->functions[count] =
                (struct tl_indexed_function){(int32_t)start, (int32_t)(index_size + at)};
        count++;
    }
    return count;
}

static int by_start(const void *left, const void *right)
{
    return TL_ORDER(((const struct tl_indexed_function *)left)->start,
                    ((const struct tl_indexed_function *)right)->start);
}

/* Makes an index, followed by a copy of .eh_frame. In it, a function's start counts from the first
 * segment. */
static void read_table(tl_elf_code *code)
{
    Elf64_Shdr section;
    code->has_read_table = true;
    code->go_table = tl_elf_go_table(code->fd, &code->go_table_size);
    if (!code->segment_count || (!find_section(code->fd, ".eh_frame", &section) &&
                                 !find_table_by_segments(code->fd, &section)))
        return;
    char *table = copy_section(code->fd, &section);
    if (!table)
        return;
    uint32_t count = list_functions(table, &section, base_of(code), NULL, 0);
    size_t index_size = sizeof(tl_frame_index) + count * sizeof(struct tl_indexed_function);
    code->table_size = index_size + section.sh_size + 1; /* a zero ends any string of a CIE's */
    tl_frame_index *index = code->table = tl_map(code->table_size);
    if (index) {
        memcpy(index->form, TL_USUAL_FRAME_INDEX, sizeof index->form);
        index->count = list_functions(table, &section, base_of(code), index, index_size);
        qsort(index->functions, count, sizeof *index->functions, by_start);
        memcpy((char *)index + index_size, table, section.sh_size);
    }
    free(table);
}

tl_unwind_rule tl_elf_code_rule(tl_elf_code *code, uint64_t address, uint64_t *function)
{
    if (!code->has_read_table)
        read_table(code);
    uintptr_t bias = (uintptr_t)code->table - base_of(code);
    tl_unwind_entry entry;
    tl_unwind_space space;
    *function = 0;
    if (!tl_unwind_entry_find(code->table, address + bias, &entry))
        return (tl_unwind_rule){.kind = TL_RULE_UNKNOWN};
    *function = entry.start - bias;
    return tl_unwind_rule_find(&(tl_object){.index = code->table}, address + bias, &space);
}

uint64_t tl_elf_code_go_function(tl_elf_code *code, uint64_t address)
{
    if (!code->has_read_table)
        read_table(code);
    return code->go_table ? tl_go_function_start(code->go_table, code->go_table_size, address) : 0;
}

bool tl_elf_loader(int fd, char *path, size_t size)
{
    Elf64_Ehdr elf;
    Elf64_Phdr s;
    if (!read_header(fd, &elf))
        return false;
    for (size_t i = 0; read_segment(fd, &elf, i, &s); i++)
        if (s.p_type == PT_INTERP)
            return read_at(fd, path, TL_MIN(s.p_filesz, size - 1), s.p_offset);
    return false;
}

static bool has_string(int fd, const char *section, const char *prefix)
{
    size_t size = 0;
    char *strings = read_named_section(fd, section, &size);
    bool found = strings && memmem(strings, size, prefix, strlen(prefix));
    free(strings);
    return found;
}

bool tl_elf_has_symbol(int fd, const char *prefix)
{
    return has_string(fd, ".dynstr", prefix) || has_string(fd, ".strtab", prefix);
}

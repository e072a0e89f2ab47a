#include "translator/paths/functions.h"

#include "translator/layout.h"
#include "translator/regions.h"
#include "translator/runtime.h"

#include <elf.h>
#include <sys/mman.h>

/* .eh_frame_hdr, in the one form that linkers write. Addresses are relative to its start. */
typedef struct {
    uint32_t form;
    int32_t frames;
    uint32_t count;
    struct {
        int32_t start, description;
    } functions[];
} unwind_index;

enum { USUAL_FORM = 0x3b031b01, ANSWER_SLOTS = 1 << 12 };

static struct {
    uint64_t pc;
    uint32_t generation;
    bool is_entry;
} answers[ANSWER_SLOTS];

static uint32_t generation = 1;

static bool is_readable(uint64_t address, uint64_t size)
{
    const tl_region *region = tl_region_at(address);
    return region && (region->protection & PROT_READ) && size <= region->end - address;
}

/* A module's regions adjoin, apart from unreadable gaps, and the lowest maps its file's start. */
static const Elf64_Ehdr *find_header(const tl_region *code)
{
    for (const tl_region *region = code; region; region = tl_region_at(region->start - 1))
        if (region->bias == region->start && is_readable(region->start, TL_PAGE) &&
            tl_can_read(region->start, TL_PAGE))
            return memcmp((const void *)region->start, ELFMAG, SELFMAG) == 0
                       ? (const Elf64_Ehdr *)region->start
                       : NULL;
    return NULL;
}

static const unwind_index *find_index(const tl_region *code)
{
    const Elf64_Ehdr *header = code->bias ? find_header(code) : NULL;
    if (!header || header->e_phoff > TL_PAGE ||
        header->e_phoff + header->e_phnum * sizeof(Elf64_Phdr) > TL_PAGE)
        return NULL;
    const Elf64_Phdr *segments = (const Elf64_Phdr *)((uint64_t)header + header->e_phoff);
    uint64_t base = 0, address = 0;
    for (const Elf64_Phdr *s = segments; s < segments + header->e_phnum; s++) {
        if (s->p_type == PT_LOAD && s->p_offset == 0)
            base = (uint64_t)header - s->p_vaddr;
        if (s->p_type == PT_GNU_EH_FRAME)
            address = s->p_vaddr;
    }
    const unwind_index *index = (const unwind_index *)(base + address);
    return address && is_readable(base + address, sizeof *index) && index->form == USUAL_FORM &&
                   is_readable(base + address,
                               sizeof *index + index->count * sizeof *index->functions)
               ? index
               : NULL;
}

static bool is_listed(uint64_t pc)
{
    static const unwind_index *index;
    static uint64_t code_start, index_generation;
    const tl_region *code = tl_code_at(pc);
    if (code && (code->start != code_start || index_generation != generation)) {
        index = find_index(code);
        code_start = code->start;
        index_generation = generation;
    }
    for (uint32_t low = 0, high = code && index ? index->count : 0; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        uint64_t start = (uint64_t)index + (uint64_t)(int64_t)index->functions[middle].start;
        if (start == pc)
            return true;
        if (start < pc)
            low = middle + 1;
        else
            high = middle;
    }
    return false;
}

bool tl_is_function_entry(uint64_t pc)
{
    __typeof__(*answers) *answer = &answers[(pc ^ pc >> 12) % ANSWER_SLOTS];
    if (answer->pc != pc || answer->generation != generation)
        *answer = (__typeof__(*answer)){pc, generation, is_listed(pc)};
    return answer->is_entry;
}

void tl_functions_forget(void)
{
    generation++;
}

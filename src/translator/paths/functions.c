#include "translator/paths/functions.h"

#include "core/symbols/frame_index.h"
#include "translator/layout.h"
#include "translator/profile.h"
#include "translator/regions.h"
#include "translator/runtime.h"

#include <elf.h>
#include <sys/mman.h>

/* The head of a function's description in .eh_frame, in the form that compilers write. */
typedef struct {
    uint32_t length, common_part;
    int32_t start; /* relative to this field */
    uint32_t size;
} unwind_description;

enum { MOST_FUNCTIONS = 1 << 20, FUNCTION_BUCKETS = 1 << 14 };

enum { LONGEST_STUB = 11 };

/* A function's paths need their room before its blocks are known, so it goes by the code's size. */
enum { BYTES_PER_SLOT = 6, FEWEST_SLOTS = 12, MOST_SLOTS = 4096 };

static tl_code_function unlisted, *functions, *buckets[FUNCTION_BUCKETS];
static uint32_t function_count;

/* The index that was used last, and the start of the code that it is for. */
static const tl_frame_index *latest_index;
static uint64_t latest_code;

bool tl_functions_start(void)
{
    functions = tl_reserve(MOST_FUNCTIONS * sizeof *functions);
    return functions;
}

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

static const tl_frame_index *find_index(const tl_region *code)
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
    const tl_frame_index *index = (const tl_frame_index *)(base + address);
    if (!address || !is_readable((uint64_t)index, sizeof *index) ||
        memcmp(index->form, TL_USUAL_FRAME_INDEX, sizeof index->form) != 0)
        return NULL;
    size_t size = sizeof *index + index->count * sizeof *index->functions;
    return is_readable((uint64_t)index, size) ? index : NULL;
}

/* The description of the last function that starts at or before `pc`, or NULL. */
static const unwind_description *find_description(const tl_frame_index *index, uint64_t pc)
{
    size_t rank = tl_frame_index_rank(index, (int64_t)(pc - (uint64_t)index));
    if (!rank)
        return NULL;
    const char *base = (const char *)index;
    const unwind_description *found = (const void *)(base + index->functions[rank - 1].entry);
    bool is_usual =
        is_readable((uint64_t)found, sizeof *found) &&
        (const char *)&found->start + found->start == base + index->functions[rank - 1].start;
    return is_usual ? found : NULL;
}

/* What follows any `endbr64` and `bnd` at the start of a PLT entry. */
static const uint8_t *after_prefixes(uint64_t pc)
{
    enum { BND = 0xf2 };
    const uint8_t *code = (const uint8_t *)pc;
    code += memcmp(code, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0;
    return code + (*code == BND);
}

static bool jumps_through_table(uint64_t pc)
{
    return is_readable(pc, LONGEST_STUB) && memcmp(after_prefixes(pc), "\xff\x25", 2) == 0;
}

/* One entry describes a whole PLT. It starts with a stub, or with `push SLOT(%rip)` and a jump. */
static bool is_plt(uint64_t start, uint64_t size)
{
    enum { PUSH_LENGTH = 6 };
    return size > LONGEST_STUB && size % 8 == 0 && is_readable(start, size) &&
           jumps_through_table(start +
                               (memcmp((const void *)start, "\xff\x35", 2) == 0 ? PUSH_LENGTH : 0));
}

bool tl_is_plt_stub(uint64_t pc)
{
    return jumps_through_table(pc) && tl_function_at(pc) == &unlisted;
}

static tl_code_function *intern(uint64_t start, uint64_t size, uint64_t place)
{
    tl_code_function **bucket = &buckets[start / 16 % FUNCTION_BUCKETS];
    for (tl_code_function *known = *bucket; known; known = known->next_in_bucket)
        if (known->start == start && known->size == size && known->place == place)
            return known;
    if (function_count == MOST_FUNCTIONS)
        return &unlisted;
    uint32_t slots = (uint32_t)TL_MIN(FEWEST_SLOTS + size / BYTES_PER_SLOT, MOST_SLOTS);
    functions[function_count] = (tl_code_function){start, size, place, slots, slots, 0, *bucket};
    return *bucket = &functions[function_count++];
}

tl_code_function *tl_function_at(uint64_t pc)
{
    const tl_region *code = functions ? tl_code_at(pc) : NULL;
    if (!code)
        return &unlisted;
    if (code->start != latest_code) {
        latest_index = find_index(code);
        latest_code = code->start;
    }
    const unwind_description *found = latest_index ? find_description(latest_index, pc) : NULL;
    uint64_t start = found ? (uint64_t)((const char *)&found->start + found->start) : 0;
    if (!found || pc - start >= found->size || is_plt(start, found->size))
        return &unlisted;
    return intern(start, found->size, tl_profile_place_of(start));
}

void tl_functions_forget(void)
{
    latest_code = 0;
}

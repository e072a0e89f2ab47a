#include "translator/image.h"

#include "translator/profile.h"
#include "translator/regions.h"
#include "translator/runtime.h"

#include <sys/mman.h>

static int protection_of(const Elf64_Phdr *segment)
{
    return (segment->p_flags & (PF_R | PF_X) ? PROT_READ : 0) |
           (segment->p_flags & PF_W ? PROT_WRITE : 0) | (segment->p_flags & PF_X ? PROT_EXEC : 0);
}

static bool map_segment(int fd, const Elf64_Phdr *segment, uint64_t base, int protection)
{
    uint64_t address = base + segment->p_vaddr, start = tl_page_down(address);
    uint64_t data_end = address + segment->p_filesz, end = tl_page_up(address + segment->p_memsz);
    uint64_t zeros = segment->p_filesz ? tl_page_up(data_end) : start;
    if (zeros > start &&
        tl_failed(tl_syscall(SYS_mmap, start, zeros - start, protection, MAP_PRIVATE | MAP_FIXED,
                             fd, tl_page_down(segment->p_offset))))
        return false;
    if (zeros > start && segment->p_memsz > segment->p_filesz && (protection & PROT_WRITE))
        memset((void *)data_end, 0, zeros - data_end);
    return end <= zeros || tl_reserve_at(zeros, end - zeros, protection);
}

/* Claims the whole extent at once, then notes where things landed. */
static bool claim(const tl_elf *elf, bool is_private, tl_image *image)
{
    uint64_t low = UINT64_MAX, high = 0, align = TL_PAGE, headers = 0;
    for (const Elf64_Phdr *s = NULL; (s = tl_elf_next(elf, PT_LOAD, s));) {
        low = TL_MIN(low, tl_page_down(s->p_vaddr));
        high = TL_MAX(high, tl_page_up(s->p_vaddr + s->p_memsz));
        if (!(s->p_align & (s->p_align - 1)))
            align = TL_MAX(align, s->p_align);
        if (elf->header.e_phoff - s->p_offset < s->p_filesz)
            headers = elf->header.e_phoff - s->p_offset + s->p_vaddr;
    }
    uint64_t wanted = is_private ? 0 : low;
    if (elf->header.e_type == ET_DYN && !is_private)
        wanted = (tl_regions_place(high - low + align - TL_PAGE, true) + align - 1) & -align;
    uint64_t start = (uint64_t)tl_claim_near(wanted, high - low);
    uint64_t base = start - low;
    *image = (tl_image){base, start, base + high, base + elf->header.e_entry, base + headers};
    return !tl_failed((long)start) && (is_private || start == wanted);
}

bool tl_image_load(const tl_elf *elf, bool is_private, tl_image *image)
{
    if (!claim(elf, is_private, image))
        return false;
    uint16_t module = is_private ? 0 : tl_profile_module(elf->fd);
    if (!is_private)
        tl_regions_add((tl_region){.start = image->start, .end = image->end});
    for (const Elf64_Phdr *s = NULL; (s = tl_elf_next(elf, PT_LOAD, s));) {
        uint64_t address = image->base + s->p_vaddr;
        if (!map_segment(elf->fd, s, image->base, protection_of(s)))
            return false;
        if (s->p_memsz && !is_private)
            tl_regions_add((tl_region){.start = tl_page_down(address),
                                       .end = tl_page_up(address + s->p_memsz),
                                       .bias = address - s->p_offset,
                                       .module = module,
                                       .protection = (uint8_t)protection_of(s)});
    }
    return true;
}

/* Where functions begin, going by .eh_frame_hdr, which stripping leaves in place. */
#include "core/symbols/frame_index.h"
#include "core/symbols/modules.h"
#include <string.h>

static const tl_frame_index *find_index(const tl_libdw *dw, const tl_module *module,
                                        uint64_t *address)
{
    uint64_t bias;
    size_t count = 0, size = 0;
    Elf *elf = dw->dwfl_module_getelf(module->handle, &bias);
    const char *file = elf ? dw->elf_rawfile(elf, &size) : NULL;
    if (!file || dw->elf_getphdrnum(elf, &count) != 0)
        return NULL;
    for (int i = 0; i < (int)count; i++) {
        GElf_Phdr s;
        if (!dw->gelf_getphdr(elf, i, &s) || s.p_type != PT_GNU_EH_FRAME || s.p_offset % 4 ||
            s.p_offset > size || s.p_filesz > size - s.p_offset ||
            s.p_filesz < sizeof(tl_frame_index))
            continue;
        const tl_frame_index *index = (const tl_frame_index *)(const void *)(file + s.p_offset);
        *address = s.p_vaddr;
        if (memcmp(index->form, TL_USUAL_FRAME_INDEX, sizeof index->form) == 0 &&
            index->count <= (s.p_filesz - sizeof *index) / sizeof *index->functions)
            return index;
    }
    return NULL;
}

tl_range tl_module_unwind_range(const tl_libdw *dw, const tl_module *module, uint64_t offset)
{
    uint64_t base = 0;
    tl_range range = {.start = offset, .end = UINT64_MAX};
    const tl_frame_index *index = find_index(dw, module, &base);
    size_t rank = index ? tl_frame_index_rank(index, (int64_t)(offset - base)) : 0;
    if (rank)
        range.start = base + (uint64_t)(int64_t)index->functions[rank - 1].start;
    if (index && rank < index->count)
        range.end = base + (uint64_t)(int64_t)index->functions[rank].start;
    return range;
}

uint64_t tl_symbols_function_start(tl_symbols *symbols, const char *module, uint64_t offset)
{
    const tl_module *opened = tl_module_get(symbols, module);
    return opened ? tl_module_unwind_range(&symbols->dw, opened, offset).start : offset;
}

/* Where functions begin, going by .eh_frame_hdr, which stripping leaves in place. */
#include "core/symbols/modules.h"

#include <string.h>

/* The section, in the encodings that linkers write. Its addresses are relative to itself. */
typedef struct {
    uint8_t encodings[4];
    int32_t frames;
    uint32_t count;
    struct {
        int32_t start, entry;
    } functions[];
} eh_frame_header;

static const eh_frame_header *find_index(const tl_libdw *dw, const tl_module *module,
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
            s.p_filesz < sizeof(eh_frame_header))
            continue;
        const eh_frame_header *index = (const eh_frame_header *)(const void *)(file + s.p_offset);
        *address = s.p_vaddr;
        if (memcmp(index->encodings, "\x01\x1b\x03\x3b", 4) == 0 &&
            index->count <= (s.p_filesz - sizeof *index) / sizeof *index->functions)
            return index;
    }
    return NULL;
}

tl_range tl_module_unwind_range(const tl_libdw *dw, const tl_module *module, uint64_t offset)
{
    uint64_t base = 0;
    tl_range range = {.start = offset, .end = UINT64_MAX};
    const eh_frame_header *index = find_index(dw, module, &base);
    for (size_t low = 0, high = index ? index->count : 0; low < high;) {
        size_t middle = (low + high) / 2;
        uint64_t candidate = base + (uint64_t)(int64_t)index->functions[middle].start;
        if (candidate <= offset) {
            range.start = candidate;
            low = middle + 1;
        } else {
            range.end = candidate;
            high = middle;
        }
    }
    return range;
}

uint64_t tl_symbols_function_start(tl_symbols *symbols, const char *module, uint64_t offset)
{
    const tl_module *opened = tl_module_get(symbols, module);
    return opened ? tl_module_unwind_range(&symbols->dw, opened, offset).start : offset;
}

#include "runtime/stacks/entry.h"

#include "core/symbols/frame_index.h"
#include <string.h>

uint64_t tl_bytes_fixed(tl_bytes *bytes, size_t size)
{
    uint64_t value = 0;
    for (size_t i = 0; i < size && bytes->at < bytes->end; i++)
        value |= (uint64_t)*bytes->at++ << 8 * i;
    return value;
}

static uint64_t read_leb128(tl_bytes *bytes, bool has_sign)
{
    uint64_t value = 0, byte;
    unsigned shift = 0;
    do {
        byte = tl_bytes_fixed(bytes, 1);
        value |= (byte & 0x7f) << shift;
        shift += 7;
    } while (byte & 0x80 && shift < 64);
    return has_sign && byte & 0x40 && shift < 64 ? value | UINT64_MAX << shift : value;
}

uint64_t tl_bytes_unsigned(tl_bytes *bytes)
{
    return read_leb128(bytes, false);
}

int64_t tl_bytes_signed(tl_bytes *bytes)
{
    return (int64_t)read_leb128(bytes, true);
}

tl_bytes tl_bytes_block(tl_bytes *bytes)
{
    uint64_t length = tl_bytes_unsigned(bytes);
    const uint8_t *start = bytes->at;
    bytes->at = length < (uint64_t)(bytes->end - start) ? start + length : bytes->end;
    return (tl_bytes){start, bytes->at};
}

/* The index has already given the function's address, so only sizes and lengths matter here. */
static uint64_t read_encoded(tl_bytes *bytes, uint64_t encoding)
{
    static const uint8_t sizes[8] = {sizeof(void *), 0, 2, 4, 8};
    size_t size = sizes[encoding & 7];
    return size ? tl_bytes_fixed(bytes, size) : tl_bytes_unsigned(bytes);
}

static tl_bytes record_at(const uint8_t *at)
{
    uint32_t length;
    memcpy(&length, at, sizeof length);
    return (tl_bytes){at + 4, at + 4 + (length == UINT32_MAX ? 0 : length)};
}

static void read_augmentation(const char *letters, tl_bytes data, tl_unwind_entry *entry)
{
    for (; *letters; letters++) {
        if (*letters == 'R')
            entry->encoding = (uint8_t)tl_bytes_fixed(&data, 1);
        else if (*letters == 'P')
            read_encoded(&data, tl_bytes_fixed(&data, 1));
        else if (*letters == 'L')
            tl_bytes_fixed(&data, 1);
        else if (*letters == 'S')
            entry->signal = true;
    }
}

static bool read_cie(tl_bytes cie, tl_unwind_entry *entry)
{
    uint64_t id = tl_bytes_fixed(&cie, 4), version = tl_bytes_fixed(&cie, 1);
    if (id || (version != 1 && version != 3))
        return false;
    const char *letters = (const char *)cie.at;
    while (tl_bytes_fixed(&cie, 1))
        continue;
    entry->code_unit = tl_bytes_unsigned(&cie);
    entry->data_unit = tl_bytes_signed(&cie);
    entry->return_column = version == 1 ? tl_bytes_fixed(&cie, 1) : tl_bytes_unsigned(&cie);
    entry->augmented = *letters == 'z';
    if (entry->augmented)
        read_augmentation(letters, tl_bytes_block(&cie), entry);
    entry->shared = cie;
    return entry->augmented || !*letters;
}

bool tl_unwind_entry_find(const void *index, uintptr_t pc, tl_unwind_entry *entry)
{
    const tl_frame_index *table = index;
    if (!table || memcmp(table->form, TL_USUAL_FRAME_INDEX, sizeof table->form) != 0)
        return false;
    intptr_t wanted = (intptr_t)(pc - (uintptr_t)table);
    size_t rank = tl_frame_index_rank(table, wanted);
    if (!rank)
        return false;
    *entry =
        (tl_unwind_entry){.start = pc - (uintptr_t)(wanted - table->functions[rank - 1].start)};
    tl_bytes fde = record_at((const uint8_t *)table + table->functions[rank - 1].entry);
    const uint8_t *from = fde.at;
    uint64_t back = tl_bytes_fixed(&fde, 4);
    if (!back || !read_cie(record_at(from - back), entry))
        return false;
    read_encoded(&fde, entry->encoding);
    uint64_t length = read_encoded(&fde, entry->encoding);
    if (entry->augmented)
        tl_bytes_block(&fde);
    entry->own = fde;
    return pc - entry->start < length;
}

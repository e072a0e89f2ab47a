/* Any bytes can be read as a perf map, as kallsyms or as Go's table, and give bounded names. */
#include "measure/sampling/listed_names.h"
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    enum { LISTS = 3, ADDRESSES = 5 };
    static const uint64_t addresses[ADDRESSES] = {0, 0x1000, 0x1025, 0xffff81000020, UINT64_MAX};
    tl_listed_name wanted[LISTS * ADDRESSES];
    for (size_t i = 0; i < TL_COUNT(wanted); i++)
        wanted[i] = (tl_listed_name){.address = addresses[i % ADDRESSES]};
    tl_arena arena = {0};
    char *text = calloc(size + 1, 1);
    if (!text)
        return 0;
    memcpy(text, bytes, size);
    tl_perf_map_find(&arena, text, size, wanted, ADDRESSES);
    tl_kallsyms_find(&arena, text, size, 0xffffffffffff, wanted + ADDRESSES, ADDRESSES);
    tl_go_table_find(&arena, (const char *)bytes, size, wanted + 2 * (size_t)ADDRESSES, ADDRESSES);
    free(text);
    for (size_t i = 0; i < TL_COUNT(wanted); i++)
        if (wanted[i].name && (!*wanted[i].name || strlen(wanted[i].name) > TL_LONGEST_LISTED_NAME))
            abort();
    tl_arena_free(&arena);
    return 0;
}

#include "runtime/stacks/names.h"

#include "core/base/strings.h"
#include "core/symbols/symbols.h"
#include "runtime/stacks/journal.h"
#include <inttypes.h>
#include <string.h>

enum { MOST_INLINED = 32 };

typedef struct tl_known_module {
    const char *path, *name;
    uint64_t stamp;
    bool unchanged; /* otherwise its names would be another program's */
} known_module;

typedef struct tl_known_address {
    uint64_t key;
    tl_run_frames frames;
} known_address;

void tl_namer_close(tl_namer *namer)
{
    tl_symbols_close(namer->symbols);
    tl_unmap(namer->known, namer->known_slots * sizeof *namer->known);
    *namer = (tl_namer){.arena = namer->arena};
}

const char *tl_namer_why(const tl_namer *namer)
{
    return namer->symbols ? tl_symbols_why(namer->symbols) : NULL;
}

const char *tl_namer_replaced(const tl_namer *namer)
{
    TL_EACH(module, &namer->modules)
        if (module->stamp && !module->unchanged)
            return module->path;
    return NULL;
}

uint32_t tl_namer_module(tl_namer *namer, const char *path, uint64_t stamp)
{
    TL_EACH(module, &namer->modules)
        if (module->stamp == stamp && strcmp(module->path, path) == 0)
            return (uint32_t)(module - namer->modules.items) + 1;
    if (!namer->symbols && tl_symbols_open(&namer->symbols) != 0)
        return 0;
    path = tl_arena_copy(namer->arena, path);
    TL_APPEND(namer->arena, &namer->modules,
              {path, tl_base_name(path), stamp, stamp && tl_file_stamp(path) == stamp});
    return namer->arena->failed ? 0 : (uint32_t)namer->modules.count;
}

static tl_run_frames look_up(tl_namer *namer, const known_module *module, uint64_t address)
{
    tl_arena *arena = namer->arena;
    tl_frame found[MOST_INLINED] = {0};
    size_t count = module->unchanged ? tl_symbols_frames(namer->symbols, module->path, address,
                                                         found, MOST_INLINED)
                                     : 1;
    tl_run_frames frames = {0};
    for (size_t i = 0; i < count; i++) {
        tl_run_frame frame = {.function = tl_arena_copy(arena, found[i].function),
                              .file = tl_arena_copy(arena, found[i].file),
                              .line = found[i].line,
                              .module = module->name,
                              .inlined = i + 1 < count};
        if (!frame.function)
            frame.function = tl_arena_format(
                arena, "%s+0x%" PRIx64, module->name,
                module->unchanged ? tl_symbols_function_start(namer->symbols, module->path, address)
                                  : address);
        if (!frame.line)
            frame.address = tl_arena_format(arena, "0x%" PRIx64, address);
        TL_APPEND(arena, &frames, frame);
    }
    return frames;
}

static known_address *slot_of(known_address *known, size_t slots, uint64_t key)
{
    size_t at = tl_mix(0, key) & (slots - 1);
    while (known[at].key && known[at].key != key)
        at = (at + 1) & (slots - 1);
    return &known[at];
}

static bool make_room(tl_namer *namer)
{
    if (2 * namer->known_count < namer->known_slots)
        return true;
    size_t slots = TL_MAX(1024, 4 * namer->known_slots);
    known_address *known = tl_map(slots * sizeof *known);
    if (!known) {
        namer->arena->failed = true;
        return false;
    }
    for (size_t i = 0; i < namer->known_slots; i++)
        if (namer->known[i].key)
            *slot_of(known, slots, namer->known[i].key) = namer->known[i];
    tl_unmap(namer->known, namer->known_slots * sizeof *known);
    namer->known = known;
    namer->known_slots = slots;
    return true;
}

tl_run_frames tl_namer_frames(tl_namer *namer, uint32_t module, uint64_t address)
{
    static tl_run_frame nowhere = {.function = "[generated code]"};
    if (!module || !make_room(namer))
        return (tl_run_frames){&nowhere, 1, 1};
    uint64_t key = (uint64_t)module << TL_ADDRESS_BITS | address;
    known_address *slot = slot_of(namer->known, namer->known_slots, key);
    if (!slot->key) {
        *slot = (known_address){key, look_up(namer, &namer->modules.items[module - 1], address)};
        namer->known_count++;
    }
    return slot->frames;
}

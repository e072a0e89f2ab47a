#include "runtime/stacks/names.h"

#include "core/base/platform.h"
#include "core/base/strings.h"
#include "core/symbols/copies.h"
#include "core/symbols/symbols.h"
#include <inttypes.h>
#include <limits.h>
#include <string.h>

enum { MOST_INLINED = 32 };

typedef struct tl_known_module {
    const char *path, *name;
    uint64_t stamp;
    const char *file; /* where that build can be read now, or NULL */
} known_module;

void tl_namer_close(tl_namer *namer)
{
    tl_symbols_close(namer->symbols);
    *namer = (tl_namer){.arena = namer->arena};
}

void tl_namer_warn(const tl_namer *namer, tl_arena *arena, tl_strings *warnings)
{
    const char *why = namer->symbols ? tl_symbols_why(namer->symbols) : NULL, *lost = NULL;
    TL_EACH(module, &namer->modules)
        lost = lost || module->file ? lost : module->path;
    if (lost)
        tl_strings_add_once(
            arena, warnings,
            tl_arena_format(arena,
                            "%s was replaced or removed while it ran, and no copy could be "
                            "kept, so its functions have no names",
                            lost));
    if (why)
        tl_strings_add_once(arena, warnings,
                            tl_arena_format(arena, "functions have no names: %s", why));
}

/* The original comes first, since split debug files are looked for beside it. */
static const char *find_file(tl_namer *namer, const char *path, uint64_t stamp)
{
    char copy[PATH_MAX] = "";
    if (TL_ON_LINUX) /* this outlasts the name of a running program */
        strcpy(copy, "/proc/self/exe");
    if (!stamp && strcmp(tl_base_name(path), "linux-vdso.so.1") == 0)
        return TL_VDSO;
    if (tl_code_matches(path, stamp))
        return path;
    if ((namer->folder && !tl_code_copy_path(copy, sizeof copy, namer->folder, stamp)) ||
        !tl_code_matches(copy, stamp))
        return NULL;
    tl_symbols_note_copy(namer->symbols, copy, path);
    return tl_arena_copy(namer->arena, copy);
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
              {path, tl_base_name(path), stamp, find_file(namer, path, stamp)});
    return namer->arena->failed ? 0 : (uint32_t)namer->modules.count;
}

const char *tl_namer_file(const tl_namer *namer, uint32_t module)
{
    return module ? namer->modules.items[module - 1].file : NULL;
}

const char *tl_namer_keep(tl_namer *namer, const char *text)
{
    namer->texts.arena = namer->arena;
    return tl_index_intern(&namer->texts, text);
}

static const char *label_of(tl_namer *namer, const known_module *module, uint64_t address)
{
    if (module->file)
        address = tl_symbols_function_start(namer->symbols, module->file, address);
    return tl_arena_format(namer->arena, "%s+0x%" PRIx64, module->name, address);
}

static tl_run_frames look_up(tl_namer *namer, const known_module *module, uint64_t address)
{
    tl_arena *arena = namer->arena;
    tl_frame found[MOST_INLINED] = {0};
    size_t count =
        module->file ? tl_symbols_frames(namer->symbols, module->file, address, found, MOST_INLINED)
                     : 1;
    tl_run_frames frames = {0};
    for (size_t i = 0; i < count; i++) {
        tl_run_frame frame = {.function = tl_arena_copy(arena, found[i].function),
                              .file = tl_arena_copy(arena, found[i].file),
                              .line = found[i].line,
                              .module = module->name,
                              .inlined = i + 1 < count,
                              .start_line = found[i].start_line};
        if (tl_compare_text(found[i].start_file, found[i].file) != 0)
            frame.start_file = tl_arena_copy(arena, found[i].start_file);
        if (!frame.function)
            frame.function = label_of(namer, module, address);
        if (!frame.line)
            frame.address = tl_arena_format(arena, "0x%" PRIx64, address);
        TL_APPEND(arena, &frames, frame);
    }
    return frames;
}

tl_run_frames tl_namer_frames(tl_namer *namer, uint32_t module, uint64_t address)
{
    static tl_run_frame nowhere = {.function = "[generated code]"};
    namer->addresses.arena = namer->arena;
    tl_run_frames *frames = module ? TL_INDEXED(&namer->addresses, &namer->frames, "",
                                                (uint64_t)module << TL_ADDRESS_BITS | address)
                                   : NULL;
    if (!frames)
        return (tl_run_frames){&nowhere, 1, 1};
    if (!frames->count)
        *frames = look_up(namer, &namer->modules.items[module - 1], address);
    return *frames;
}

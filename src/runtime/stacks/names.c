#include "runtime/stacks/names.h"

#include "core/base/monotonic.h"
#include "core/base/platform.h"
#include "core/base/strings.h"
#include "core/symbols/copies.h"
#include "core/symbols/symbols.h"
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

enum { MOST_INLINED = 32 };

typedef struct tl_known_module {
    const char *path, *name;
    uint64_t stamp;
    const char *file; /* where that build can be read now, or NULL */
    /* Of the file at `path`, if that is the one that was opened; else zeros. */
    uint64_t inode, modified;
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

/* The symbols know a file by its path, so that can stand for only one build. */
static bool is_taken_by_other_build(const tl_namer *namer, const char *path)
{
    TL_EACH(module, &namer->modules)
        if (module->inode && strcmp(module->path, path) == 0)
            return !tl_code_matches(path, module->stamp);
    return false;
}

static const char *find_copy(tl_namer *namer, const known_module *module)
{
    char copy[PATH_MAX] = "";
    if (TL_ON_LINUX) /* this outlasts the name of a running program */
        strcpy(copy, "/proc/self/exe");
    if ((namer->folder && !tl_code_copy_path(copy, sizeof copy, namer->folder, module->stamp)) ||
        !tl_code_matches(copy, module->stamp))
        return NULL;
    tl_symbols_note_copy(namer->symbols, copy, module->path);
    return tl_arena_copy(namer->arena, copy);
}

/* The original comes first, since split debug files are looked for beside it. */
static known_module find_module(tl_namer *namer, const char *path, uint64_t stamp)
{
    known_module module = {path, tl_base_name(path), stamp, .file = path};
    struct stat file;
    if (!stamp && strcmp(module.name, "linux-vdso.so.1") == 0) {
        module.file = TL_VDSO;
    } else if (stat(path, &file) != 0 || !tl_code_matches(path, stamp) ||
               is_taken_by_other_build(namer, path)) {
        module.file = find_copy(namer, &module);
    } else {
        module.inode = file.st_ino;
        module.modified = tl_timespec_ns(TL_MODIFIED(file));
    }
    return module;
}

/* libdw maps what it reads. That outlasts a file's removal, but shows whatever is written over it.
 */
static bool was_written_over(const known_module *module)
{
    struct stat file;
    return module->file == module->path && stat(module->path, &file) == 0 &&
           file.st_ino == module->inode && tl_timespec_ns(TL_MODIFIED(file)) != module->modified;
}

uint32_t tl_namer_module(tl_namer *namer, const char *path, uint64_t stamp)
{
    TL_EACH(module, &namer->modules) {
        if (module->stamp != stamp || strcmp(module->path, path) != 0)
            continue;
        if (was_written_over(module))
            module->file = find_copy(namer, module);
        return (uint32_t)(module - namer->modules.items) + 1;
    }
    if (!namer->symbols && tl_symbols_open(&namer->symbols) != 0)
        return 0;
    TL_APPEND(namer->arena, &namer->modules,
              find_module(namer, tl_arena_copy(namer->arena, path), stamp));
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
    return tl_function_label(namer->arena, module->path, address);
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

/* A journal's frames as names. This calls libdw, and so malloc. */
#ifndef TL_RUNTIME_STACKS_NAMES_H
#define TL_RUNTIME_STACKS_NAMES_H

#include "core/base/index.h"
#include "core/run/stacks.h"
#include "runtime/journal/layout.h"

/* Serves any number of journals, and names each address once. Start from {.arena = arena}: all
 * the text is put there. */
typedef struct tl_namer {
    tl_arena *arena;
    const char *folder; /* where the processes left copies of their code, or NULL */
    struct tl_symbols *symbols;
    TL_LIST(struct tl_known_module) modules;
    tl_index texts, addresses;
    TL_LIST(tl_run_frames) frames; /* for each of `addresses` */
} tl_namer;

void tl_namer_close(tl_namer *namer);

/* Adds a warning for each reason that functions have no names, unless it is there already. */
void tl_namer_warn(const tl_namer *namer, tl_arena *arena, tl_strings *warnings);

/* A number, from 1, to stand for a module in any journal. 0 stands for code that is in none. */
uint32_t tl_namer_module(tl_namer *namer, const char *path, uint64_t stamp);

/* A file that holds the very build of the module that ran; NULL if there is none. */
const char *tl_namer_file(const tl_namer *namer, uint32_t module);

/* The one copy of this text in the namer's arena, so that asking again and again takes no more. */
const char *tl_namer_keep(tl_namer *namer, const char *text);

/* The frames at an address, of which there are several where calls were inlined. */
tl_run_frames tl_namer_frames(tl_namer *namer, uint32_t module, uint64_t address);

#endif

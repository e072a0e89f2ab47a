/* Three things are not counted, since their cost follows the surroundings and not the program:
 *   - loading, which walks the environment and the machine's library cache;
 *   - lazy binding, which LD_BIND_NOW turns off, and which falls on whoever calls first;
 *   - the C library's getenv, which takes longer the more variables there are. */
#ifndef TL_TRANSLATOR_PAUSES_H
#define TL_TRANSLATOR_PAUSES_H

#include "translator/cache.h"
#include "translator/image.h"
#include "translator/regions.h"

void tl_pauses_start(const tl_startup *startup);

/* The exit to take in place of the instruction at `pc`, or TL_EXIT_LINK to run it. */
tl_exit_kind tl_pause_exit_at(const tl_region *region, uint64_t pc, bool is_quiet);

/* Serves one of those exits. Returns where the program goes on. */
uint64_t tl_pause_serve(tl_thread *thread, const tl_exit *exit);

/* Whether `pc` is where a PLT entry leads until its symbol is bound. */
bool tl_starts_binding(uint64_t pc);

#endif

/* Why a program did not load our library. */
#ifndef TL_MEASURE_RECORD_TARGET_H
#define TL_MEASURE_RECORD_TARGET_H

#include "core/base/memory.h"

/* The cause and the remedy, for a command that is sought in PATH. Scripts are followed. */
const char *tl_target_diagnose(tl_arena *arena, const char *command);

/* Warns of the programs that a recording's processes started, and that could not be followed. */
void tl_target_warn_of_escapes(tl_arena *arena, const char *folder, tl_strings *warnings);

#endif

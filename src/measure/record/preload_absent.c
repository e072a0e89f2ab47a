/* Stands in for target.c and warm.c where nothing is preloaded, so there are no stacks to name. */
#include "core/base/platform.h"
#include "measure/record/target.h"
#include "measure/record/warm.h"

const char *tl_target_diagnose(TL_UNUSED tl_arena *arena, TL_UNUSED const char *command)
{
    return TL_NEEDS_LINUX("preloading");
}

void tl_target_warn_of_escapes(TL_UNUSED tl_arena *arena, TL_UNUSED const char *folder,
                               TL_UNUSED tl_strings *warnings)
{
}

void tl_warming_start(TL_UNUSED tl_warming *warming, TL_UNUSED tl_namer *namer)
{
}

void tl_warming_finish(TL_UNUSED tl_warming *warming)
{
}

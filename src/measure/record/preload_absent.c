/* Stands in for retire.c, target.c and warm.c where nothing is preloaded. Journals are not files
 * there, and there are no stacks to name. */
#include "core/base/platform.h"
#include "measure/record/retire.h"
#include "measure/record/target.h"
#include "measure/record/warm.h"

bool tl_retirement_start(TL_UNUSED tl_retirement *retirement)
{
    return false;
}

void tl_retirement_sweep(TL_UNUSED tl_retirement *retirement, TL_UNUSED tl_journal_set *ended)
{
}

const char *tl_target_fault(TL_UNUSED tl_arena *arena, TL_UNUSED const char *command)
{
    return TL_NEEDS_LINUX("preloading");
}

bool tl_target_has_spans(TL_UNUSED const char *command)
{
    return false;
}

uint64_t tl_target_childrens_time(TL_UNUSED pid_t ended)
{
    return 0;
}

void tl_warming_start(TL_UNUSED tl_warming *warming, TL_UNUSED tl_namer *namer)
{
}

void tl_warming_finish(TL_UNUSED tl_warming *warming)
{
}

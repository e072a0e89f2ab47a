/* Stands in for retire.c and target.c where nothing is preloaded, and journals are not files. */
#include "core/base/platform.h"
#include "measure/record/retire.h"
#include "measure/record/target.h"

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

/* Stands in for retire.c where journals are not files. */
#include "measure/record/retire.h"

bool tl_retirement_start(TL_UNUSED tl_retirement *retirement)
{
    return false;
}

void tl_retirement_sweep(TL_UNUSED tl_retirement *retirement, TL_UNUSED tl_journal_set *ended)
{
}

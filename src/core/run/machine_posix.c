#include "core/run/origin.h"

/* POSIX says no more than uname does. */
void tl_machine_add_details(TL_UNUSED tl_arena *arena, TL_UNUSED tl_machine *machine)
{
}

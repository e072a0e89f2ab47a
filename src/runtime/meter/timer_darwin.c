#include "runtime/meter/clock.h"

void tl_timer_offer(tl_clock *clock)
{
    mach_timebase_info_data_t base;
    if (mach_timebase_info(&base) == KERN_SUCCESS && base.numer && base.denom)
        *clock = (tl_clock){true, (double)base.numer / base.denom, "mach_absolute_time"};
}

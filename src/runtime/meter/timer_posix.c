#include "runtime/meter/clock.h"

/* Nothing here says whether the processors' timers agree. */
void tl_timer_offer(TL_UNUSED tl_clock *clock)
{
}

/* On other processors, no filter is seen on its way to the kernel. */
#include "runtime/filter/filter.h"

bool tl_filter_allows(TL_UNUSED long number)
{
    return true;
}

bool tl_filter_allows_recording(void)
{
    return true;
}

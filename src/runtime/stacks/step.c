#include "runtime/stacks/step.h"
#include <sys/syscall.h>
#include <unistd.h>

enum { WIDEST_GAP = 16 };

/* The kernel reads the mask before it finds the request invalid, so nothing changes. */
static bool can_read(uint64_t page)
{
    TL_KEEP_ERRNO;
    return page && syscall(SYS_rt_sigprocmask, -1, page << TL_PAGE_BITS, NULL, 8) &&
           errno == EINVAL;
}

bool tl_readable_widen(tl_readable *readable, uint64_t page)
{
    uint64_t low = *readable >> TL_COUNT_BITS, high = low + (*readable & TL_MOST_PAGES);
    if (page + WIDEST_GAP < low || page > high + WIDEST_GAP ||
        high - low + WIDEST_GAP >= TL_MOST_PAGES)
        low = high = page; /* another stack, or the far side of a large frame */
    while (page < low && can_read(low - 1))
        low--;
    while (page >= high && can_read(high))
        high++;
    if (page < low || page >= high) { /* a guard page lies between */
        if (!can_read(page))
            return false;
        low = page;
        high = page + 1;
    }
    *readable = low << TL_COUNT_BITS | (high - low);
    return true;
}

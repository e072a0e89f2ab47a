/* Allocation sites. */
#include "report/text.h"

void tl_text_stacks(tl_page *page, const tl_run *run, TL_UNUSED const tl_view *view)
{
    if (run->stacks.heap)
        tl_page_line(page, TL_PLAIN, 0, "%zu allocation sites", run->stacks.heap->sites.count);
}

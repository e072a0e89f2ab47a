/* Spans and their calls. */
#include "report/text.h"

void tl_text_profile(tl_page *page, const tl_run *run, TL_UNUSED const tl_view *view)
{
    TL_EACH(span, &run->profile.spans)
        tl_page_line(page, TL_PLAIN, 0, "%s: %llu calls", span->name,
                     (unsigned long long)span->calls);
}

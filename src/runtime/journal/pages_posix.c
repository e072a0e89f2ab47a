/* Without mremap, a journal is private memory that is mapped whole. Recorded processes then hand
 * over their runs as files. */
#include "core/base/memory.h"
#include "runtime/journal/pages.h"

enum { ONLY_VIEW = 10, SIZE = TL_FIRST_VIEW << ONLY_VIEW };

bool tl_pages_open(tl_pages *pages, const char *folder)
{
    char *view = folder ? NULL : tl_map(SIZE);
    pages->views[ONLY_VIEW] = view;
    return view;
}

bool tl_pages_inherit(tl_pages *pages, TL_UNUSED tl_pages *parents, TL_UNUSED uint64_t place)
{
    return tl_pages_open(pages, NULL);
}

void tl_pages_close(tl_pages *pages)
{
    tl_unmap(pages->views[ONLY_VIEW], SIZE);
}

int tl_pages_reach(TL_UNUSED tl_pages *pages, size_t size)
{
    return size <= SIZE ? ONLY_VIEW : -1;
}

/* A plug-in, and with -DALLOCATOR the allocator that comes with it. Both know the same MARK. */
#include <stdlib.h>

#ifndef MARK
#define MARK 1
#endif

void *mi_malloc(size_t size);

#ifdef ALLOCATOR
void *mi_malloc(size_t size)
{
    static int block[64] = {MARK};
    return size <= sizeof block ? block : NULL;
}
#else
void swap(void *unused)
{
    if (unused || *(int *)mi_malloc(sizeof(int)) != MARK)
        abort();
}
#endif

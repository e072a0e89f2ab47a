/* A plug-in that frees its caller's block, and leaks one of its own. */
#include "scene.h"
#include <dlfcn.h>

#ifdef OWN_MALLOC
void *malloc(size_t size)
{
    static char room[1024];
    return size <= sizeof room ? room : NULL;
}

void free(void *block)
{
    keep(block);
}
#endif

void swap(void *block);
void swap(void *block)
{
    free(block);
    keep(malloc(700));
}

#ifdef FINDS_NEXT
int finds_itself_next(void);
int finds_itself_next(void)
{
    return dlsym(RTLD_NEXT, "swap") == (void *)swap;
}
#endif

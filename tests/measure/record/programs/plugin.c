/* Built more than once, with another NAME and a frame of another size. */
#include "scene.h"

#ifndef NAME
#define NAME first
#define ROOM 8
#endif

APART void NAME(void)
{
    char room[ROOM];
    keep(room);
    free(keep(malloc(ROOM)));
    keep(NULL);
}

void enter(void)
{
    NAME();
    keep(NULL);
}

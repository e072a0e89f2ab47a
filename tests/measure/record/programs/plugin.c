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
#ifdef TURNS
    for (long i = 0; i < TURNS; i++)
        keep(room);
#endif
    keep(NULL);
}

void enter(void)
{
    NAME();
    keep(NULL);
}

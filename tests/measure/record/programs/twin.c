/* Compiled twice into one program, each time with a static function called `init`. */
#include "scene.h"

#ifdef SECOND
#line 100 "second.c"
#endif

APART void init(void)
{
    for (long i = 0; i < 100000000; i++)
        keep(NULL);
}

#ifdef SECOND
void second(void)
{
    init();
    keep(NULL);
}
#else
void second(void);

int main(void)
{
    init();
    second();
    return 0;
}
#endif

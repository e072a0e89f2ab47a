/* A command whose paths through one function run different inlined calls. With FAULTS it touches
 * fresh pages, and with ASKS it makes system calls. It is built twice, once with PANTRY. */
#include <stdlib.h>
#include <unistd.h>

void stock(void);

static volatile unsigned sink;

static __attribute__((noinline)) void prepare(void)
{
    sink++;
}

#ifdef PANTRY
void stock(void)
{
    prepare();
    sink++;
}
#else
static inline __attribute__((always_inline)) void boil(void)
{
    for (int i = 0; i < 100; i++)
        sink++;
}

static inline __attribute__((always_inline)) void fry(void)
{
    for (int i = 0; i < 300; i++)
        sink--;
}

static __attribute__((noinline)) void cook(const volatile int *is_hot)
{
    if (*is_hot)
        fry();
    else
        boil();
}

static __attribute__((noinline)) void lunch(void)
{
    static volatile int is_hot = 0;
    cook(&is_hot);
    sink++;
}

static __attribute__((noinline)) void dinner(void)
{
    static volatile int is_hot = 1;
    cook(&is_hot);
    sink++;
}

static __attribute__((noinline)) void wash_up(void)
{
#ifdef FAULTS
    enum { PAGES = 200, PAGE = 4096 };
    volatile char *sink_water = malloc((size_t)PAGES * PAGE);
    for (size_t i = 0; sink_water && i < PAGES; i++)
        sink_water[i * PAGE] = 1;
    free((void *)sink_water);
#endif
#ifdef ASKS
    for (int i = 0; i < 500; i++)
        sink += (unsigned)getppid();
#endif
    sink++;
}

int main(void)
{
    prepare();
    stock();
    lunch();
    dinner();
    wash_up();
    return 0;
}
#endif

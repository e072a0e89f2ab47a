/* Drives the pass behind a benchmark's --sites, as a worker does. */
#include "runtime/heap/pass.h"
#include "scene.h"

#define MAKER(name)               \
    APART void name(size_t size)  \
    {                             \
        free(keep(malloc(size))); \
        keep(NULL);               \
    }
MAKER(fixed)
MAKER(each_step)
MAKER(every_fourth)
MAKER(outside)

APART void tally_body_demo(int weight, int steps)
{
    outside(1);
    tl_sites_weigh(weight);
    fixed(1000);
    for (volatile int i = 0; i < steps; i++) { /* unrolled, one call would be several sites */
        each_step(i % 2 ? 10 : 30);
        if (i % 4 == 0)
            every_fourth(100);
    }
    tl_sites_weigh(0);
}

int main(void)
{
    for (int pass = 0; pass < 2; pass++) {
        tl_arena arena = {0};
        tl_run_sites sites = {0};
        CHECK(tl_sites_prepare(NULL) == 0);
        for (volatile int weight = 1; weight >= -1; weight -= 2)
            tally_body_demo(weight, 58 + 50 * weight);
        CHECK(tl_sites_take(&arena, 100, &sites, NULL) == 0);
        TL_EACH(site, &sites)
            printf("%s<%s %g %g %g %g\n", site->frames.items[0].function,
                   site->frames.items[site->frames.count - 1].function, site->allocs, site->bytes,
                   site->min_size, site->max_size);
    }
    return 0;
}

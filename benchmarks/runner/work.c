#include "work.h"

#include <stdio.h>
#include <stdlib.h>
#include <tally/barrier.h>

unsigned long work_hash(void)
{
    static unsigned char bytes[1024];
    unsigned long hash = 14695981039346656037U;
    tally_opaque(bytes);
    for (size_t i = 0; i < sizeof bytes; i++)
        hash = (hash ^ bytes[i]) * 1099511628211U;
    return hash;
}

int work_format(void)
{
    char text[128];
    double value = 3.14159;
    tally_opaque(value);
    return snprintf(text, sizeof text, "%g %e %f %g %e %f", value, value, value, -value, -value,
                    -value);
}

void work_allocate(void)
{
    void *blocks[100];
    for (size_t i = 0; i < 100; i++)
        blocks[i] = malloc(16 + 8 * (i % 12));
    tally_opaque(blocks);
    for (size_t i = 0; i < 100; i++)
        free(blocks[i]);
}

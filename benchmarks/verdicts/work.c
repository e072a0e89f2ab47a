/* A step of real library code, made of UNITS equal parts. The number is data, so that every build
 * has the same machine code, and 1,010 units is exactly 1% more work than 1,000. */
#include "work.h"

#include <stdio.h>
#include <stdlib.h>

#ifndef UNITS
#define UNITS 1000
#endif

static volatile int units = UNITS;

long work(void)
{
    long sum = 0;
    for (int i = units; i > 0; i--) {
        char text[16];
        snprintf(text, sizeof text, "%d", 10000 + i);
        sum += strtol(text, NULL, 10);
    }
    return sum;
}

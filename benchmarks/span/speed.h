/* Fixed work that keeps a core's units full, so that its time tells when a neighbour shares it. */
#ifndef BENCHMARKS_SPAN_SPEED_H
#define BENCHMARKS_SPAN_SPEED_H

static void fixed_work(void)
{
    unsigned long a = 1, b = 2, c = 3, d = 4;
    for (int i = 0; i < 4096; i++) {
#pragma GCC unroll 8
        for (int j = 0; j < 8; j++) {
            a += 3, b += 5, c += 7, d += 9;
            __asm__ volatile("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d));
        }
    }
}

#endif

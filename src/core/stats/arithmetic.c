#include "core/stats/arithmetic.h"

#include <math.h>

double tl_sqrt(double x)
{
    if (!(x > 0) || isinf(x))
        return x >= 0 ? x : NAN;
    double scale = 1;
    for (; x > 4; scale *= 2)
        x /= 4;
    for (; x < 1; scale /= 2)
        x *= 4;
    double root = 1.5;
    for (int i = 0; i < 6; i++) /* Newton's method doubles the good digits each time */
        root = (root + x / root) / 2;
    return root * scale;
}

double tl_log2(double x)
{
    if (!(x > 0) || isinf(x))
        return x > 0 ? x : NAN;
    double result = 0, bit = 1;
    for (; x >= 2; result++)
        x /= 2;
    for (; x < 1; result--)
        x *= 2;
    for (int i = 0; i < 52; i++) { /* each squaring shifts out one binary digit */
        x *= x;
        bit /= 2;
        if (x >= 2) {
            x /= 2;
            result += bit;
        }
    }
    return result;
}

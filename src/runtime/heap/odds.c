#include "runtime/heap/odds.h"

#include "core/base/compiler.h"

enum { LARGE = 1 << 17 };

size_t tl_odds_certain(uint64_t one_in)
{
    return one_in == 1 ? 0 : TL_MIN(LARGE, (size_t)one_in * TL_CALL_LENGTH);
}

/* The natural logarithm of bits / 2^64, to six places. tl_log2 would cost more than the stack. */
static double log_of_fraction(uint64_t bits)
{
    int shift = __builtin_clzll(bits);
    double x = (double)(int64_t)(bits << shift >> 11) * 0x1p-53, z = (x - 1) / (x + 1), q = z * z;
    double sum = 1 + q * (1.0 / 3 + q * (1.0 / 5 + q * (1.0 / 7 + q * (1.0 / 9 + q * (1.0 / 11)))));
    return 2 * z * sum - shift * 0.6931471805599453;
}

int64_t tl_odds_gap(uint64_t one_in, uint64_t *random)
{
    if (one_in == 1)
        return 0;
    *random ^= *random >> 12; /* xorshift64* */
    *random ^= *random << 25;
    *random ^= *random >> 27;
    return (int64_t)(-log_of_fraction(*random * UINT64_C(0x2545f4914f6cdd1d) | 1) *
                     (double)(one_in * TL_CALL_LENGTH));
}

double tl_odds_weight(uint64_t one_in, size_t size)
{
    if (size >= tl_odds_certain(one_in))
        return 1;
    /* The series of 1 / (1 - e^-x). Here x is at most 1.5, which leaves an error under 1e-5. */
    double x = (double)(size + TL_CALL_LENGTH) / (double)(one_in * TL_CALL_LENGTH), xx = x * x;
    return 1 / x + 0.5 + x * (1.0 / 12 + xx * (-1.0 / 720 + xx * (1.0 / 30240 - xx / 1209600)));
}

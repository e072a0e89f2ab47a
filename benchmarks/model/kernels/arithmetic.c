/* Pairs that differ in their chains of dependencies, or in the units that they keep busy. */
#include "pairs.h"

#include <immintrin.h>
#include <string.h>

enum { N = 2048 };

static double *reals;
static uint64_t *integers;
static uint8_t *bytes;
static uint32_t table[256];

static void inputs(size_t argument)
{
    (void)argument;
    reals = allocate(N * sizeof *reals);
    integers = random_bytes(N * sizeof *integers);
    bytes = random_bytes(N);
    for (size_t i = 0; i < N; i++)
        reals[i] = 1 + random_number() / 4e9;
    for (size_t i = 0; i < COUNT(table); i++)
        table[i] = random_number();
}

static void equal_bytes(size_t argument)
{
    inputs(argument);
    memset(bytes, 7, N);
}

/* Defines a step that runs a statement, which updates `x`, for each `i` below its argument. */
#define LOOP(name, type, statement)    \
    static uint64_t name(size_t n)     \
    {                                  \
        type x = 1;                    \
        for (size_t i = 0; i < n; i++) \
            (statement);               \
        return (uint64_t)x;            \
    }

static double root(double x)
{
    return _mm_cvtsd_f64(_mm_sqrt_pd(_mm_set_sd(x)));
}

LOOP(one_accumulator, double, x += reals[i])
LOOP(divide_by_variable, uint64_t, x += integers[i] % (n + 7))
LOOP(divide_by_constant, uint64_t, x += integers[i] % (N + 7))
LOOP(divide_32, uint64_t, x += (uint32_t)integers[i] / (uint32_t)(n + 3))
LOOP(shift_32, uint64_t, x += (uint32_t)integers[i] >> (n & 15))
LOOP(divide_reals, double, x += 3.3 / reals[i])
LOOP(multiply_reals, double, x += 3.3 * reals[i])
LOOP(chain_of_roots, double, x = root(x + reals[i]))
LOOP(sum_of_roots, double, x += root(reals[i]))
LOOP(fnv_hash, uint64_t, x = (x ^ bytes[i]) * 1099511628211U)
LOOP(shift_hash, uint64_t, x = x * 33 + bytes[i])
LOOP(table_crc, uint32_t, x = table[(x ^ bytes[i]) & 255] ^ x >> 8)
LOOP(congruential, uint64_t, x = x * 48271 % 2147483647)
LOOP(xorshift, uint64_t, (x ^= x << 13, x ^= x >> 7, x ^= x << 17))
LOOP(histogram, uint64_t, table[bytes[i]]++)
LOOP(sum_in_register, uint64_t, x += integers[i])
LOOP(sum_in_memory, volatile uint64_t, x += integers[i])
LOOP(real_sum_in_memory, volatile double, x += reals[i])
LOOP(real_maximum, double, x = reals[i] > x ? reals[i] : x)

static uint64_t four_accumulators(size_t n)
{
    double a = 0, b = 0, c = 0, d = 0;
    for (size_t i = 0; i < n; i += 4) {
        a += reals[i];
        b += reals[i + 1];
        c += reals[i + 2];
        d += reals[i + 3];
    }
    return (uint64_t)(a + b + c + d);
}

static uint64_t bitwise_crc(size_t n)
{
    uint32_t x = 1;
    for (size_t i = 0; i < n; i++) {
        x ^= bytes[i];
        for (int bit = 0; bit < 8; bit++)
            x = x >> 1 ^ (0xedb88320 & -(x & 1));
    }
    return x;
}

static uint64_t horner(size_t n)
{
    double sum = 0;
    for (size_t i = 0; i < n; i += 2)
        sum = (sum * 0.5 + reals[i]) * 0.5 + reals[i + 1];
    return (uint64_t)sum;
}

static uint64_t estrin(size_t n)
{
    double sum = 0;
    for (size_t i = 0; i < n; i += 2)
        sum = sum * 0.25 + (reals[i] * 0.5 + reals[i + 1]);
    return (uint64_t)sum;
}

/* A load can take its value from an earlier store only if that store covers all of it. */
static uint64_t store_then_load(size_t is_narrow)
{
    volatile union {
        uint64_t whole;
        uint16_t parts[4];
    } cell = {0};
    uint64_t sum = 0;
    for (size_t i = 0; i < N; i++) {
        if (is_narrow)
            cell.parts[1] = (uint16_t)i;
        else
            cell.whole = i;
        sum += cell.whole;
    }
    return sum;
}

static uint64_t count_by_bytes(size_t n)
{
    uint64_t count = 0;
    for (size_t i = 0; i < n; i++)
        count += bytes[i] == '\n';
    return count;
}

__attribute__((target("avx2,popcnt"))) static uint64_t count_by_vectors(size_t n)
{
    uint64_t count = 0;
    for (size_t i = 0; i < n; i += sizeof(__m256i)) {
        __m256i equal = _mm256_cmpeq_epi8(*(__m256i *)(bytes + i), _mm256_set1_epi8('\n'));
        count += (uint64_t)__builtin_popcount((unsigned)_mm256_movemask_epi8(equal));
    }
    return count;
}

static const pair pairs[] = {
    {"accumulators", {{"one", inputs, one_accumulator, N}, {"four", inputs, four_accumulators, N}}},
    {"modulo",
     {{"variable", inputs, divide_by_variable, N}, {"constant", inputs, divide_by_constant, N}}},
    {"scale-32", {{"divide", inputs, divide_32, N}, {"shift", inputs, shift_32, N}}},
    {"scale-reals", {{"divide", inputs, divide_reals, N}, {"multiply", inputs, multiply_reals, N}}},
    {"roots", {{"chain", inputs, chain_of_roots, N}, {"sum", inputs, sum_of_roots, N}}},
    {"string-hash", {{"fnv", inputs, fnv_hash, N}, {"shift", inputs, shift_hash, N}}},
    {"crc", {{"table", inputs, table_crc, N}, {"bitwise", inputs, bitwise_crc, N}}},
    {"histogram", {{"random", inputs, histogram, N}, {"equal", equal_bytes, histogram, N}}},
    {"generator", {{"congruential", inputs, congruential, N}, {"xorshift", inputs, xorshift, N}}},
    {"running-sum",
     {{"register", inputs, sum_in_register, N}, {"memory", inputs, sum_in_memory, N}}},
    {"forwarding",
     {{"whole", inputs, store_then_load, false}, {"narrow", inputs, store_then_load, true}}},
    {"polynomial", {{"horner", inputs, horner, N}, {"estrin", inputs, estrin, N}}},
    {"reduce-reals",
     {{"maximum", inputs, real_maximum, N}, {"memory", inputs, real_sum_in_memory, N}}},
    {"count-lines",
     {{"bytes", inputs, count_by_bytes, N}, {"vectors", inputs, count_by_vectors, N}}},
};
LIST_PAIRS(pairs)

/* Pairs that differ in their branches, their calls or the size of their code. */
#include "pairs.h"

#include <string.h>

enum { LONG = 64 * 1024, CALLS = 8192, SORTED = 256 };

static uint8_t *bytes;

static void noise(size_t count)
{
    bytes = random_bytes(count);
}

static void ramp(size_t count)
{
    bytes = allocate(count);
    for (size_t i = 0; i < count; i++)
        bytes[i] = (uint8_t)(i * 256 / count);
}

static void rarely_high(size_t count)
{
    bytes = allocate(count);
    for (size_t i = 0; i < count; i++)
        bytes[i] = random_number() % 20 ? 0 : 255;
}

static void short_cycle(size_t count)
{
    noise(count);
    for (size_t i = 24; i < count; i++)
        bytes[i] = bytes[i - 24];
}

static uint64_t sum_with_branch(size_t count)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        if (bytes[i] >= 128) {
            sum += bytes[i];
            OPAQUE(sum);
        }
    return sum;
}

static uint64_t sum_with_mask(size_t count)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += bytes[i] & -(uint64_t)(bytes[i] >> 7);
    return sum;
}

#define OPERATION(name, expression)           \
    NOINLINE static uint64_t name(uint64_t x) \
    {                                         \
        return expression;                    \
    }
OPERATION(add, x + 7)
OPERATION(flip, x ^ 0x55)
OPERATION(triple, x * 3)
OPERATION(halve, x >> 1)

static uint64_t call_by_table(size_t count)
{
    static uint64_t (*const operations[])(uint64_t) = {add, flip, triple, halve};
    uint64_t x = 1;
    for (size_t i = 0; i < count; i++)
        x = operations[bytes[i] >> 6](x);
    return x;
}

static uint64_t call_directly(size_t count)
{
    uint64_t x = 1;
    for (size_t i = 0; i < count; i++)
        x = triple(x) + i;
    return x;
}

static uint64_t call_inline(size_t count)
{
    uint64_t x = 1;
    for (size_t i = 0; i < count; i++)
        x = x * 3 + i;
    return x;
}

static uint64_t interpret(size_t count)
{
    uint64_t a = 1, b = 2;
    for (size_t i = 0; i < count; i++)
        switch (bytes[i] & 7) {
        case 0:
            a += b;
            break;
        case 1:
            b ^= a;
            break;
        case 2:
            a <<= 1;
            break;
        case 3:
            b += i;
            break;
        case 4:
            a -= 3;
            break;
        case 5:
            b *= 5;
            break;
        case 6:
            a |= b >> 3;
            break;
        default:
            b = ~b;
        }
    return a + b;
}

NOINLINE static uint64_t fibonacci(size_t n)
{
    if (n < 2)
        return n;
    uint64_t sum = fibonacci(n - 1) + fibonacci(n - 2);
    OPAQUE(sum);
    return sum;
}

static uint64_t fibonacci_with_stack(size_t n)
{
    size_t stack[64] = {n}, depth = 1;
    uint64_t sum = 0;
    while (depth > 0) {
        size_t top = stack[--depth];
        if (top < 2) {
            sum += top;
        } else {
            stack[depth++] = top - 2;
            stack[depth++] = top - 1;
        }
    }
    return sum;
}

static uint64_t count_bits_by_clearing(size_t count)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        for (unsigned x = bytes[i]; x; x &= x - 1) {
            sum++;
            OPAQUE(sum);
        }
    return sum;
}

static uint64_t count_bits_by_shifting(size_t count)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        for (unsigned bit = 0; bit < 8; bit++)
            sum += bytes[i] >> bit & 1;
    return sum;
}

static uint64_t insertion_sort(size_t count)
{
    static size_t offset;
    uint8_t a[SORTED];
    offset = (offset + SORTED) % count;
    memcpy(a, bytes + offset, sizeof a);
    for (size_t i = 1; i < SORTED; i++) {
        uint8_t value = a[i];
        size_t j = i;
        for (; j > 0 && a[j - 1] > value; j--)
            a[j] = a[j - 1];
        a[j] = value;
    }
    return a[SORTED / 2];
}

static uint64_t selection_sort(size_t count)
{
    static size_t offset;
    uint8_t a[SORTED];
    offset = (offset + SORTED) % count;
    memcpy(a, bytes + offset, sizeof a);
    for (size_t i = 0; i < SORTED; i++) {
        size_t least = i;
        for (size_t j = i + 1; j < SORTED; j++)
            if (a[j] < a[least])
                least = j;
        uint8_t value = a[least];
        a[least] = a[i];
        a[i] = value;
    }
    return a[SORTED / 2];
}

static uint64_t euclid(size_t count)
{
    const uint32_t *numbers = (const uint32_t *)bytes;
    uint64_t sum = 0;
    for (size_t i = 0; i + 1 < count / sizeof *numbers; i++) {
        uint32_t a = numbers[i], b = numbers[i + 1];
        while (b) {
            uint32_t remainder = a % b;
            a = b;
            b = remainder;
        }
        sum += a;
    }
    return sum;
}

static uint64_t binary_gcd(size_t count)
{
    const uint32_t *numbers = (const uint32_t *)bytes;
    uint64_t sum = 0;
    for (size_t i = 0; i + 1 < count / sizeof *numbers; i++) {
        uint32_t a = numbers[i] | 1, b = numbers[i + 1];
        while (b) {
            b >>= __builtin_ctz(b);
            uint32_t least = a < b ? a : b;
            b = (a < b ? b : a) - least;
            a = least;
        }
        sum += a;
    }
    return sum;
}

/* The same 32 Ki instructions, as a short loop or as 200 KiB of straight code. */
#define FOUR_ADDS(repeats)                                                          \
    __asm__ volatile(".rept " #repeats "\n"                                         \
                     "add $1000, %0; add $1001, %1; xor $1002, %2; sub $1003, %3\n" \
                     ".endr"                                                        \
                     : "+r"(a), "+r"(b), "+r"(c), "+r"(d))

static uint64_t small_code(size_t repeats)
{
    uint64_t a = 0, b = 0, c = 0, d = 0;
    for (size_t i = 0; i < repeats / 32; i++)
        FOUR_ADDS(32);
    return a + b + c + d;
}

static uint64_t large_code(size_t repeats)
{
    uint64_t a = 0, b = 0, c = 0, d = 0;
    for (size_t i = 0; i < repeats / 8192; i++)
        FOUR_ADDS(8192);
    return a + b + c + d;
}

static const pair pairs[] = {
    {"branch", {{"sorted", ramp, sum_with_branch, LONG}, {"random", noise, sum_with_branch, LONG}}},
    {"branchless",
     {{"branch", noise, sum_with_branch, LONG / 2}, {"mask", noise, sum_with_mask, LONG / 2}}},
    {"rare-branch",
     {{"branch", rarely_high, sum_with_branch, LONG}, {"mask", rarely_high, sum_with_mask, LONG}}},
    {"learnt-branch",
     {{"sorted", ramp, sum_with_branch, 4096}, {"random", noise, sum_with_branch, 4096}}},
    {"indirect-call",
     {{"sorted", ramp, call_by_table, LONG / 4}, {"random", noise, call_by_table, LONG / 4}}},
    {"interpreter",
     {{"cycle", short_cycle, interpret, LONG / 2}, {"random", noise, interpret, LONG / 2}}},
    {"call",
     {{"inline", no_set_up, call_inline, CALLS}, {"direct", no_set_up, call_directly, CALLS}}},
    {"code-size", {{"small", no_set_up, small_code, 8192}, {"large", no_set_up, large_code, 8192}}},
    {"recursion",
     {{"calls", no_set_up, fibonacci, 19}, {"stack", no_set_up, fibonacci_with_stack, 19}}},
    {"count-bits",
     {{"clear", noise, count_bits_by_clearing, LONG / 4},
      {"shift", noise, count_bits_by_shifting, LONG / 4}}},
    {"small-sort",
     {{"insertion", noise, insertion_sort, LONG}, {"selection", noise, selection_sort, LONG}}},
    {"gcd", {{"euclid", noise, euclid, 8192}, {"binary", noise, binary_gcd, 8192}}},
};
LIST_PAIRS(pairs)

/* Harmful: no more instructions, but each waits for the one before, or is a slow one. */
#include "study.h"

#include <xxhash.h>

enum { COUNT = 1024 };

CHANGE(latency, variable_divisor, .set_up = study_make_numbers)
{
    uint64_t buckets = 1021, slot = 1;
    if (CHANGED)
        HIDE(buckets);
    for (int i = 0; i < COUNT; i++)
        slot = (slot * slot + study_numbers[i]) % buckets;
    return (long)slot;
}

CHANGE(latency, one_accumulator, .set_up = study_make_numbers)
{
    double even = 0, odd = 0;
    for (int i = 0; i < COUNT; i += 2) {
        even += study_numbers[i];
        if (CHANGED)
            even += study_numbers[i + 1];
        else
            odd += study_numbers[i + 1];
    }
    return (long)(even + odd);
}

CHANGE(latency, divide_for_multiply, .set_up = study_make_numbers)
{
    double level = 0;
    for (int i = 0; i < COUNT; i++)
        level = CHANGED ? (level + study_numbers[i]) / 1.1 : (level + study_numbers[i]) * (1 / 1.1);
    return (long)level;
}

/* A load that spans two recent stores cannot be served from either, and waits for both. */
CHANGE(latency, store_forwarding, KERNEL)
{
    static volatile union {
        uint32_t halves[2];
        uint64_t whole;
    } pair;
    uint64_t sum = 0;
    for (uint32_t i = 0; i < COUNT; i++) {
        pair.halves[0] = i;
        pair.halves[1] = i;
        sum += CHANGED ? pair.whole : pair.halves[0];
    }
    return (long)sum;
}

CHANGE(latency, xxhash_chained_seed, .set_up = study_make_numbers, .library = "xxHash")
{
    uint64_t sum = 0;
    for (int i = 0; i < COUNT; i++)
        sum += XXH64(&study_numbers[i], 32, CHANGED ? sum : (uint64_t)i);
    return (long)sum;
}

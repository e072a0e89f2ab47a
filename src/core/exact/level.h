/* The features that make up each CPU level, as cpuid reports them. x86-64 only. */
#ifndef TL_CORE_EXACT_LEVEL_H
#define TL_CORE_EXACT_LEVEL_H

#include "core/exact/counts.h"

#include <cpuid.h>
#include <stdbool.h>

typedef struct {
    uint32_t basic;      /* leaf 1, ecx */
    uint32_t structured; /* leaf 7, ebx */
    uint32_t extended;   /* leaf 0x80000001, ecx */
} tl_features;

static inline tl_features tl_level_features(tl_cpu_level level)
{
    tl_features features = {.basic = bit_SSE3 | bit_SSSE3 | bit_CMPXCHG16B | bit_SSE4_1 |
                                     bit_SSE4_2 | bit_POPCNT,
                            .extended = bit_LAHF_LM};
    if (level == TL_CPU_V3) {
        /* AES and PCLMUL are not in the psABI's list, but servers with AVX2 have them, and
         * without them checksums and ciphers would run code that no deployment does. */
        features.basic |= bit_FMA | bit_MOVBE | bit_XSAVE | bit_OSXSAVE | bit_AVX | bit_F16C |
                          bit_AES | bit_PCLMUL;
        features.structured = bit_BMI | bit_AVX2 | bit_BMI2;
        features.extended |= bit_LZCNT;
    }
    return features;
}

static inline tl_features tl_machine_features(void)
{
    tl_features features = {0};
    unsigned ignored;
    __get_cpuid(1, &ignored, &ignored, &features.basic, &ignored);
    __get_cpuid_count(7, 0, &ignored, &features.structured, &ignored, &ignored);
    __get_cpuid(0x80000001, &ignored, &ignored, &features.extended, &ignored);
    return features;
}

static inline bool tl_level_fits(tl_cpu_level level, tl_features machine)
{
    tl_features needed = tl_level_features(level);
    return level == TL_CPU_NATIVE ||
           !((needed.basic & ~machine.basic) | (needed.structured & ~machine.structured) |
             (needed.extended & ~machine.extended));
}

#define TL_LEVEL_TOO_HIGH \
    "this machine cannot run code of that CPU level; choose a lower --cpu-level, or native"

#endif

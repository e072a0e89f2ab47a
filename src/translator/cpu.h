/* The CPU that the program sees.
 *
 * Libraries choose code by vendor, model, features and cache sizes. At each level the translator
 * answers cpuid as one fixed machine, from the dynamic linker's first instruction on. */
#ifndef TL_TRANSLATOR_CPU_H
#define TL_TRANSLATOR_CPU_H

#include "core/exact/level.h"
#include "translator/thread.h"

/* Leaf 1, edx: x87 to SSE2, which every x86-64 has. */
#define TL_BASIC_FEATURES 0x078bfbffU

/* Settles the ledger's level. Returns false if this machine cannot run it. */
bool tl_cpu_start(void);
bool tl_cpu_is_native(void);

/* Whether the real processor has a feature of leaf 1's ecx, such as bit_SSE4_1. */
bool tl_host_has(uint32_t feature);

void tl_cpu_cpuid(tl_thread *thread);
void tl_cpu_xgetbv(tl_thread *thread);

#endif

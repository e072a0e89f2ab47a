#include "translator/cpu.h"

#include "translator/process.h"
#include "translator/runtime.h"

typedef struct {
    uint32_t eax, ebx, ecx, edx;
} answer;

#define EXTENDED 0x80000000U

enum {
    NEHALEM = 0x106a5,
    HASWELL = 0x306c3,
    FAST_STRINGS = 1 << 9, /* ERMS: advice only, so any machine can follow it */
    TRANSACTIONS = 1 << 4 | 1 << 11,
    AVX_STATE = 7,
    STATE_LEAF = 0xd
};

static tl_cpu_level level;
static tl_features machine;

bool tl_cpu_start(void)
{
    machine = tl_machine_features();
    level = tl_process.ledger->level;
    if (level == TL_CPU_DEFAULT) {
        level = tl_level_fits(TL_CPU_V3, machine) ? TL_CPU_V3 : TL_CPU_V2;
        if (!tl_level_fits(level, machine))
            level = TL_CPU_NATIVE;
    }
    tl_process.ledger->level = level;
    return tl_level_fits(level, machine);
}

bool tl_cpu_is_native(void)
{
    return level == TL_CPU_NATIVE;
}

bool tl_host_has(uint32_t feature)
{
    return machine.basic & feature;
}

static answer ask_machine(uint32_t leaf, uint32_t subleaf)
{
    answer a;
    __cpuid_count(leaf, subleaf, a.eax, a.ebx, a.ecx, a.edx);
    if (leaf == 7 && subleaf == 0)
        a.ebx &= ~(uint32_t)TRANSACTIONS; /* an abort would undo the counters */
    return a;
}

/* 32 KiB each for data and code, 256 KiB, and 8 MiB, with 64-byte lines. */
static answer describe_cache(uint32_t index)
{
    static const struct {
        uint32_t type, level, ways, sets;
    } caches[] = {{1, 1, 8, 64}, {2, 1, 8, 64}, {3, 2, 8, 512}, {3, 3, 16, 8192}};
    if (index >= TL_COUNT(caches))
        return (answer){0};
    return (answer){caches[index].type | caches[index].level << 5 | 1 << 8,
                    (caches[index].ways - 1) << 22 | 63, caches[index].sets - 1, 0};
}

/* xsave really runs, so the room that it needs must be the machine's own. */
static answer describe_state(uint32_t index)
{
    static uint32_t size;
    if (level != TL_CPU_V3 || (index != 0 && index != 2))
        return (answer){0};
    if (index == 2)
        return (answer){256, 576, 0, 0};
    if (!size)
        size = ask_machine(STATE_LEAF, 0).ebx;
    return (answer){AVX_STATE, size, size, 0};
}

static answer spell_brand(uint32_t part)
{
    static const char brands[][3 * sizeof(answer)] = {
        [TL_CPU_V2] = "tally x86-64-v2", [TL_CPU_V3] = "tally x86-64-v3"};
    answer a;
    memcpy(&a, brands[level] + part * sizeof a, sizeof a);
    return a;
}

static answer ask_level(uint32_t leaf, uint32_t subleaf)
{
    tl_features features = tl_level_features(level);
    switch (leaf) {
    case 0:
        return (answer){STATE_LEAF, signature_INTEL_ebx, signature_INTEL_ecx, signature_INTEL_edx};
    case 1:
        return (answer){level == TL_CPU_V3 ? HASWELL : NEHALEM, 0x10800, features.basic,
                        TL_BASIC_FEATURES};
    case 2:
        return (answer){0xff01, 0, 0, 0}; /* "see leaf 4" */
    case 4:
        return describe_cache(subleaf);
    case 7:
        return (answer){.ebx =
                            subleaf || level != TL_CPU_V3 ? 0 : features.structured | FAST_STRINGS};
    case 0xb: /* one thread on one core */
        return subleaf < 2 ? (answer){0, 1, (subleaf + 1) << 8 | subleaf, 0}
                           : (answer){.ecx = subleaf & 0xff};
    case STATE_LEAF:
        return describe_state(subleaf);
    case EXTENDED:
        return (answer){.eax = EXTENDED + 8};
    case EXTENDED + 1: /* syscall, no-execute, long mode */
        return (answer){.ecx = features.extended, .edx = 1 << 11 | 1 << 20 | 1 << 29};
    case EXTENDED + 2:
    case EXTENDED + 3:
    case EXTENDED + 4:
        return spell_brand(leaf - (EXTENDED + 2));
    case EXTENDED + 6:
        return (answer){.ecx = 256 << 16 | 6 << 12 | 64};
    case EXTENDED + 8:
        return (answer){.eax = 48 << 8 | 40};
    default:
        return (answer){0};
    }
}

void tl_cpu_cpuid(tl_thread *thread)
{
    uint64_t *r = thread->registers;
    answer a =
        (tl_cpu_is_native() ? ask_machine : ask_level)((uint32_t)r[TL_RAX], (uint32_t)r[TL_RCX]);
    r[TL_RAX] = a.eax;
    r[TL_RBX] = a.ebx;
    r[TL_RCX] = a.ecx;
    r[TL_RDX] = a.edx;
}

void tl_cpu_xgetbv(tl_thread *thread)
{
    thread->registers[TL_RAX] = level == TL_CPU_V3 ? AVX_STATE : AVX_STATE & 3;
    thread->registers[TL_RDX] = 0;
}

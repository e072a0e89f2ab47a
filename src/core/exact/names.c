/* Words for CPU levels and hints. */
#include "core/base/compiler.h"
#include "core/exact/result.h"

#include <string.h>

static const char *const level_names[] = {[TL_CPU_DEFAULT] = "default",
                                          [TL_CPU_V2] = "x86-64-v2",
                                          [TL_CPU_V3] = "x86-64-v3",
                                          [TL_CPU_NATIVE] = "native"};

int tl_cpu_level_parse(const char *text, tl_cpu_level *level)
{
    for (size_t i = TL_CPU_V2; i < TL_COUNT(level_names); i++) {
        if (strcmp(text, level_names[i]) == 0) {
            *level = (tl_cpu_level)i;
            return 0;
        }
    }
    return -EINVAL;
}

const char *tl_cpu_level_name(tl_cpu_level level)
{
    return level_names[(size_t)level < TL_COUNT(level_names) ? level : TL_CPU_DEFAULT];
}

const char *tl_exact_hint_text(unsigned hints)
{
    if (hints & TL_HINT_THREADS)
        return "it runs threads, which take turns differently each time";
    if (hints & TL_HINT_RANDOM)
        return "it reads random bytes, perhaps to seed a hash table";
    if (hints & TL_HINT_ADDRESSES)
        return "some of its memory lies at random addresses";
    if (hints & TL_HINT_SIGNALS)
        return "it handles signals, which come at different moments";
    if (hints & TL_HINT_CLOCK)
        return "it reads the clock";
    if (hints & TL_HINT_PROCESSES)
        return "it runs several processes, which take turns differently each time";
    return "its input differs between runs, or it uses its process id";
}

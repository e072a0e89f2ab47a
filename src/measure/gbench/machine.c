/* The machine, as Google Benchmark's context describes it. Outside Linux, its speed and caches are
 * left out. */
#include "core/base/file.h"
#include "core/base/format.h"
#include "core/base/platform.h"
#include "core/base/self.h"
#include "core/run/origin.h"
#include <stdlib.h>
#include <string.h>
#include <tally/gbench.h>

enum { CPU_MASK_WORDS = 64 };

static bool read_cache_file(int index, const char *name, char *text, size_t size)
{
    char path[96];
    tl_format(path, sizeof path, "/sys/devices/system/cpu/cpu0/cache/index%d/%s", index, name);
    return tl_file_read_line(path, text, size) == 0;
}

static bool add_cache(tally_gbench_machine *machine)
{
    int index = machine->cache_count;
    __typeof__(machine->caches[0]) *cache = &machine->caches[index];
    char size[32], level[16], sharers[256];
    uint64_t mask[CPU_MASK_WORDS] = {0};
    if (!read_cache_file(index, "type", cache->type, sizeof cache->type) ||
        !read_cache_file(index, "size", size, sizeof size) ||
        !read_cache_file(index, "level", level, sizeof level) ||
        !read_cache_file(index, "shared_cpu_list", sharers, sizeof sharers) ||
        !tl_parse_ranges(sharers, mask, TL_COUNT(mask)))
        return false;
    cache->level = (int)strtol(level, NULL, 10);
    cache->size = strtoll(size, NULL, 10) * 1024; /* the kernel gives it in K */
    for (size_t i = 0; i < TL_COUNT(mask); i++)
        cache->sharing += __builtin_popcountll(mask[i]);
    return ++machine->cache_count < TALLY_GBENCH_MOST_CACHES;
}

static double read_mhz(void)
{
    char line[32];
    double speed = 0;
    if (tl_file_read_line("/sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq", line,
                          sizeof line) == 0 &&
        tl_parse_real(line, &speed))
        return speed / 1000;
    tl_text text = {0};
    tl_file_read("/proc/cpuinfo", 1 << 14, &text);
    const char *key = strstr(tl_text_string(&text), "cpu MHz"),
               *colon = key ? strstr(key, ": ") : NULL;
    if (colon)
        tl_scan_real(colon + 2, &speed);
    tl_text_free(&text);
    return speed;
}

const tally_gbench_machine *tally_gbench_this_machine(void)
{
    TL_KEEP_ERRNO;
    static tl_arena arena;
    static tally_gbench_machine machine;
    if (machine.host)
        return &machine;
    const tl_machine *ours = tl_machine_describe(&arena);
    machine.host = ours && ours->host ? ours->host : "";
    machine.executable = tl_arena_copy(&arena, tl_self_name());
    machine.cpus = ours ? (int)TL_MAX(ours->cpus, 1) : 1;
    machine.scales = ours && ours->governor && strcmp(ours->governor, "performance") != 0;
    machine.mhz = TL_ON_LINUX ? read_mhz() : 0;
    int loads = getloadavg(machine.loads, TL_COUNT(machine.loads));
    machine.load_count = TL_MAX(loads, 0);
    while (TL_ON_LINUX && add_cache(&machine))
        continue;
    return &machine;
}

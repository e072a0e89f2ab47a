#include "core/exact/simulated.h"

#include "core/base/compiler.h"
#include "core/base/format.h"

#include <string.h>

enum { KIB = 1 << 10, MIB = 1 << 20, GIB = 1 << 30 };

const tl_sim_processor tl_sim_standard = {.caches = {[TL_SIM_L1I] = {32 * KIB, 0},
                                                     [TL_SIM_L1D] = {32 * KIB, 8},
                                                     [TL_SIM_L2] = {512 * KIB, 8},
                                                     [TL_SIM_LLC] = {12 * MIB, 12}},
                                          .prefetches = true,
                                          .samples = true};

static const struct {
    const char *name;
    uint32_t most_bytes;
} cache_settings[TL_SIM_CACHES] = {
    {"l1i", 512 * KIB}, {"l1d", 512 * KIB}, {"l2", 64 * MIB}, {"llc", GIB}};

static bool take(const char **text, const char *word)
{
    size_t length = strlen(word);
    if (strncmp(*text, word, length) != 0)
        return false;
    *text += length;
    return true;
}

/* A number too large for any setting stays so, and does not wrap. */
static uint64_t take_number(const char **text)
{
    uint64_t number = 0;
    for (; **text >= '0' && **text <= '9'; ++*text)
        number = TL_MIN(number * 10 + (uint64_t)(**text - '0'), UINT32_MAX);
    return number;
}

static uint64_t take_size(const char **text)
{
    static const struct {
        const char *suffix;
        uint64_t bytes;
    } units[] = {{"KiB", KIB}, {"K", KIB}, {"k", KIB}, {"MiB", MIB},
                 {"M", MIB},   {"m", MIB}, {"G", GIB}, {"g", GIB}};
    uint64_t number = take_number(text);
    for (size_t i = 0; i < TL_COUNT(units); i++)
        if (take(text, units[i].suffix))
            return number * units[i].bytes;
    return number;
}

static bool divides_into_sets(uint64_t bytes, uint64_t ways)
{
    if (ways < 1 || ways > TL_SIM_MOST_WAYS || bytes % (ways * TL_SIM_LINE))
        return false;
    uint64_t sets = bytes / (ways * TL_SIM_LINE);
    return !(sets & (sets - 1));
}

/* Returns what is wrong, or NULL. */
static const char *take_cache(const char **text, size_t level, tl_sim_cache *cache)
{
    uint64_t bytes = take_size(text), ways = tl_sim_standard.caches[level].ways;
    if (bytes < 4 * KIB || bytes > cache_settings[level].most_bytes || bytes % KIB)
        return "a size is a whole number of K, from 4K up to 512K for l1i and l1d, 64M for l2 and "
               "1G for llc";
    if (level != TL_SIM_L1I) {
        if (take(text, "/"))
            ways = take_number(text);
        else
            while (ways < TL_SIM_MOST_WAYS && !divides_into_sets(bytes, ways))
                ways++;
        if (!divides_into_sets(bytes, ways))
            return "a cache has 1 to 32 ways, and its size over its ways must be a power of two, "
                   "as in 48K/12";
    }
    *cache = (tl_sim_cache){(uint32_t)bytes, (uint32_t)ways};
    return NULL;
}

#define FORM "write a list such as l1i=64K,l1d=48K/12,l2=1M,llc=32M,prefetch=off,sampling=off"

static bool take_switch(const char **text, bool *is_on)
{
    *is_on = take(text, "on");
    return *is_on || take(text, "off");
}

static const char *take_setting(const char **text, tl_sim_processor *processor)
{
    if (take(text, "prefetch="))
        return take_switch(text, &processor->prefetches) ? NULL : "prefetch is on or off";
    if (take(text, "sampling="))
        return take_switch(text, &processor->samples) ? NULL : "sampling is on or off";
    for (size_t level = 0; level < TL_SIM_CACHES; level++)
        if (take(text, cache_settings[level].name))
            return take(text, "=") ? take_cache(text, level, &processor->caches[level]) : FORM;
    return FORM;
}

int tl_sim_parse(const char *text, tl_sim_processor *processor, char why[TL_EXACT_WHY_SIZE])
{
    *processor = tl_sim_standard;
    while (text && *text) {
        const char *setting = text, *fault = take_setting(&text, processor);
        if (!fault && *text && !take(&text, ","))
            fault = FORM;
        if (fault) {
            tl_format(why, TL_EXACT_WHY_SIZE, "cannot simulate \"%.*s\": %s",
                      (int)TL_MIN(strcspn(setting, ","), 40), setting, fault);
            return -EINVAL;
        }
    }
    return 0;
}

void tl_sim_describe(const tl_sim_processor *processor, char text[TL_SIM_TEXT_SIZE])
{
    const tl_sim_cache *c = processor->caches;
    tl_format(text, TL_SIM_TEXT_SIZE, "l1i=%uK,l1d=%uK/%u,l2=%uK/%u,llc=%uK/%u,prefetch=%s%s",
              c[TL_SIM_L1I].bytes / KIB, c[TL_SIM_L1D].bytes / KIB, c[TL_SIM_L1D].ways,
              c[TL_SIM_L2].bytes / KIB, c[TL_SIM_L2].ways, c[TL_SIM_LLC].bytes / KIB,
              c[TL_SIM_LLC].ways, processor->prefetches ? "on" : "off",
              processor->samples ? "" : ",sampling=off");
}

#include "core/run/simulator.h"

#include <string.h>

const char *tl_simulator_name(tl_arena *arena, unsigned version, const tl_sim_processor *processor)
{
    char settings[TL_SIM_TEXT_SIZE], standard[TL_SIM_TEXT_SIZE];
    tl_sim_describe(processor, settings);
    tl_sim_describe(&tl_sim_standard, standard);
    if (strcmp(settings, standard) == 0)
        return tl_arena_format(arena, "model %u", version);
    return tl_arena_format(arena, "model %u with %s", version, settings);
}

int tl_simulator_choose(const char *settings, tl_sim_processor *processor, tally_error *err)
{
    char why[TL_EXACT_WHY_SIZE];
    return tl_sim_parse(settings, processor, why) ? tl_fail(err, EINVAL, "%s", why) : 0;
}

/* Puts whole commands in order of speed. */
#ifndef TL_MEASURE_AB_RANKING_H
#define TL_MEASURE_AB_RANKING_H

#include "measure/ab/command_set.h"

/* Gives a `rank` to the benchmark of each command that worked. They are ranked by time, or if none
 * was taken, by simulated cycles or else exact instructions. */
void tl_rank_commands(tl_command_set *set);

#endif

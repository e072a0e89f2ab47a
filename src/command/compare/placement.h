/* Whether a rise in time is only a matter of where the linker put the code. */
#ifndef TL_COMMAND_COMPARE_PLACEMENT_H
#define TL_COMMAND_COMPARE_PLACEMENT_H

#include "core/run/comparison.h"
#include "core/stats/pairing.h"

typedef struct tl_placement_finding {
    bool explains_rise;
    bool is_settled;  /* more placements would hardly change the answer */
    const char *note; /* what was found, or NULL if none was tried */
} tl_placement_finding;

/* Sets a worse row for time against the changes that were seen with the code placed at random. */
tl_placement_finding tl_placement_judge(const tl_pairing *pairing, const tl_change_row *time,
                                        tl_arena *arena);

#endif

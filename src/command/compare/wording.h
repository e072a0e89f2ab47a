/* The sentences that go with a comparison's verdicts. */
#ifndef TL_COMMAND_COMPARE_WORDING_H
#define TL_COMMAND_COMPARE_WORDING_H

#include "core/run/comparison.h"

/* Once the outcome is known, adds the notes on rows, the alerts and the summary. */
void tl_comparison_word(tl_comparison *comparison, double drift);

#endif

/* The part of `tally doctor` that is about the simulated processor. */
#ifndef TL_COMMAND_CLI_MODEL_CHECK_H
#define TL_COMMAND_CLI_MODEL_CHECK_H

#include "core/view/printer.h"

/* Runs a few standard programs under the hardware counters and on the simulated processor, and
 * sets the two side by side. Call it only where `cycles` counts and the translator works. */
void tl_model_check(tl_printer *printer);

#endif

/* Warnings about figures that may mislead, each with its remedy. */
#ifndef TL_MEASURE_SUITE_ADVICE_H
#define TL_MEASURE_SUITE_ADVICE_H

#include "measure/suite/suite.h"

/* Call these once the figures are in the run. */
void tl_advise_on_benchmarks(const tl_suite *suite);
void tl_advise_on_machine(const tl_suite *suite);

#endif

/* Pairs that are one loop at two optimisation levels, mostly scalar against vectorised. */
#include "levels.h"

static const pair pairs[] = {
    {"saxpy", {{"O2", no_set_up, job_at_O2, SAXPY}, {"avx2", no_set_up, job_at_avx2, SAXPY}}},
    {"dot-product",
     {{"O2", no_set_up, job_at_O2, DOT_PRODUCT}, {"O3", no_set_up, job_at_O3, DOT_PRODUCT}}},
    {"blur", {{"O2", no_set_up, job_at_O2, BLUR}, {"O3", no_set_up, job_at_O3, BLUR}}},
    {"sieve", {{"O0", no_set_up, job_at_O0, SIEVE}, {"O2", no_set_up, job_at_O2, SIEVE}}},
    {"clamp", {{"O1", no_set_up, job_at_O1, CLAMP}, {"avx2", no_set_up, job_at_avx2, CLAMP}}},
};
LIST_PAIRS(pairs)

/* The little of libm that we need: what runs in the user's process links libc alone. */
#ifndef TL_CORE_STATS_ARITHMETIC_H
#define TL_CORE_STATS_ARITHMETIC_H

/* Both give NaN outside their domain. */
double tl_sqrt(double x);
double tl_log2(double x);

#endif

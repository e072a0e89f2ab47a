/* Numbers as people read them: three significant figures, and a unit that fits. */
#ifndef TL_CORE_VIEW_UNITS_H
#define TL_CORE_VIEW_UNITS_H

#include <stdbool.h>

/* Returned by value, so that `tl_scaled(x, "ns").text` can be an argument. */
typedef struct tl_shown {
    char text[48];
} tl_shown;

/* Each shows NaN as "n/a". */

/* "812 ns", "4.00 KiB", "1.20M". Whole counts under 10,000 are shown in full. Besides the
 * units of metrics, it takes "share", "bytes/s" and "count/s". */
tl_shown tl_scaled(double value, const char *unit);

/* The same, but a figure that is all but whole is shown whole. A first step's few extra
 * instructions would otherwise print as 67.0 beside 73. */
tl_shown tl_tidy_amount(double value, const char *unit);

/* Counts in full, as "1,234,567" or "12.25"; times and bytes as tl_scaled does. */
tl_shown tl_in_full(double value, const char *unit);

/* A user's own number, with its sign and its fraction. */
tl_shown tl_as_given(double value);

/* Puts ~ before an estimate. */
tl_shown tl_marked(tl_shown figure, bool estimated);

/* A share as "3.2%", and a change as "+3.2%". */
tl_shown tl_percent(double share);
tl_shown tl_change(double share);

#endif

/* An amount as people type it: "2 ms", "1.5KiB", "10,000", "3%". */
#ifndef TL_COMMAND_COMPARE_QUANTITY_H
#define TL_COMMAND_COMPARE_QUANTITY_H

#include "core/base/error.h"

typedef struct tl_quantity {
    double value;     /* in the unit below; a percentage as a fraction */
    const char *unit; /* "ns", "bytes", "ratio" for a percentage, or NULL if it had none */
} tl_quantity;

int tl_quantity_parse(const char *text, tl_quantity *quantity, tally_error *err);

/* A margin: "3" and "3%" are both 0.03. */
int tl_percentage_parse(const char *text, double *fraction, tally_error *err);

#endif

/* What the reader of a report asked to see. */
#ifndef TL_REPORT_VIEW_H
#define TL_REPORT_VIEW_H

#include "base/flags.h"
#include <stdint.h>

/* Zeros give the usual report. */
typedef struct tl_view {
    uint64_t limit; /* rows in each long list */
    bool code;      /* each benchmark's functions and lines */
} tl_view;

extern const tl_flag tl_view_flags[];

#endif

/* Google Benchmark's three formats. */
#ifndef TL_MEASURE_GBENCH_PRINT_H
#define TL_MEASURE_GBENCH_PRINT_H

#include "measure/gbench/rows.h"

/* Appends one of the pieces that tally_gbench_print gives. */
void tl_gbench_print(tl_printer *printer, const tally_gbench_style *style, int piece,
                     const tally_gbench_row *rows, size_t count);

/* The console's part of that. CSV has the same context. */
void tl_console_context(tl_printer *printer, const char *date, const tl_context_entries *extra);
void tl_console_rows(tl_printer *printer, const tally_gbench_style *style, int piece,
                     const tally_gbench_row *rows, size_t count);

/* A row's name, with that of its aggregate. */
const char *tl_row_name(const tally_gbench_row *row, tl_arena *arena);

/* One of a row's two times, as it is shown: for an iteration and in its unit, or as a fraction. */
double tl_row_time(const tally_gbench_row *row, double seconds);

#endif

/* Google Benchmark's three formats. */
#ifndef TL_MEASURE_GBENCH_PRINT_H
#define TL_MEASURE_GBENCH_PRINT_H

#include "measure/gbench/rows.h"

/* A row's names and times, as every format shows them. */
typedef struct tl_shown_row {
    const char *name, *run_name; /* with that of its aggregate, and without */
    const char *unit, *order;
    double iterations;
    double real_time, cpu_time; /* of one iteration and in that unit, or as fractions */
    /* These are for the JSON of a saved run. */
    const char *mark; /* a further key, which is true; or NULL */
    bool takes_one_line;
} tl_shown_row;

tl_shown_row tl_row_show(const tally_gbench_row *row, tl_arena *arena);

/* Appends one of the pieces that tally_gbench_print gives. */
void tl_gbench_print(tl_printer *printer, const tally_gbench_style *style, int piece,
                     const tally_gbench_row *rows, size_t count);

/* The console's part of that. CSV has the same context. */
void tl_console_context(tl_printer *printer, const tally_gbench_machine *machine, const char *date,
                        const tl_context_entries *extra);
void tl_console_rows(tl_printer *printer, const tally_gbench_style *style, int piece,
                     const tally_gbench_row *rows, size_t count);

/* JSON's part. The context opens the document and its list of rows. */
void tl_gbench_json_context(tl_printer *printer, const tally_gbench_machine *machine,
                            const char *date, const tl_context_entries *extra);
void tl_gbench_json_row(tl_printer *printer, const tally_gbench_row *row, tl_shown_row shown,
                        bool is_first);

#endif

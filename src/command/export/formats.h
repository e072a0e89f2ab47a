/* The formats that `tally report` writes. Each is one file here, and one name in TL_FORMATS. */
#ifndef TL_COMMAND_EXPORT_FORMATS_H
#define TL_COMMAND_EXPORT_FORMATS_H

#include "core/run/comparison.h"
#include "core/view/browse.h"
#include "core/view/report.h"

#define TL_FORMATS(X) \
    X(text)           \
    X(markdown) X(csv) X(html) X(pprof) X(folded) X(callgrind) X(trace) X(prometheus) X(gbench)

enum tl_format_trait {
    TL_TAKES_LIMIT = 1 << 0,
    TL_TAKES_METRIC = 1 << 1,
    TL_TAKES_VIEW = 1 << 2, /* the rest of tl_view_flags */
    TL_SHOWS_TREE = 1 << 3, /* the one that --of and --metric choose */
    TL_SHOWS_LINES = 1 << 4,
    TL_IS_BINARY = 1 << 5,
};

typedef struct tl_export {
    const tl_run *run;
    const tl_view *view;
    const tl_tree *tree; /* with TL_SHOWS_TREE; its first column is the chosen metric */
    tally_error *err;
} tl_export;

/* Writers append to the printer's text, and work in its scratch arena. Lack of memory shows in one
 * or the other. */
typedef struct tl_export_format {
    const char *name;
    const char *ending; /* of a file's name that implies it */
    unsigned traits;
    int (*write_run)(tl_printer *printer, const tl_export *export);
    void (*write_comparison)(tl_printer *printer, const tl_comparison *comparison); /* or NULL */
} tl_export_format;

#define TL_DECLARE_FORMAT(name) extern const tl_export_format tl_export_as_##name;
TL_FORMATS(TL_DECLARE_FORMAT)

typedef struct tl_exposed {
    const tl_run *run; /* NULL if it cannot be read just now */
    const char *name;  /* the `run` label, or NULL for none */
    double saved;      /* when, in seconds since 1970; or NaN */
} tl_exposed;

/* `limit` is the number of rows of each kind that get histograms, or 0 for the usual number. */
void tl_export_prometheus(tl_printer *printer, const tl_exposed *runs, size_t count, size_t limit);

/* The JSON Schema of runs and comparisons. */
void tl_export_schema(tl_printer *printer);

#endif

/* Ways to look at a profile: as a call tree, from the bottom up, around one function, and beside
 * the source. Each works for every kind of tree. */
#ifndef TL_CORE_VIEW_BROWSE_H
#define TL_CORE_VIEW_BROWSE_H

#include "core/run/comparison.h"
#include "core/view/function.h"
#include "core/view/printer.h"
#include "core/view/view.h"

/* What the reader asked for. The view's metric, limit and focus apply too. */
typedef struct tl_browsing {
    const char *of;
    bool tree, bottom_up;
    const char *callers, *source; /* patterns for functions */
} tl_browsing;

extern const tl_flag tl_browsing_flags[];

/* The tree of a run, or of one of its benchmarks. */
typedef struct tl_browsed {
    const char *within; /* the benchmark, or NULL */
    tl_tree tree;
    const tl_tree_column *column;
} tl_browsed;

typedef TL_LIST(tl_browsed) tl_browsed_list;

int tl_browse_choose(tl_arena *arena, const tl_run *run, const char *of, const tl_view *view,
                     bool by_line, tl_browsed_list *profiles, tally_error *err);

/* Counts each node for which tl_tree_is_folded holds as its parent. */
void tl_browse_simplify(tl_browsed *profile);

/* Each root is a function with its own cost, and its children are its callers. */
tl_browsed tl_browse_invert(const tl_browsed *profile);

/* The error for patterns that name no function of these. */
int tl_browse_refuse(const tl_browsed_list *profiles, const char *patterns, tally_error *err);

/* A row of a source listing. What a side lacks is 0. */
typedef struct tl_source_row {
    uint64_t line, old_line;
    double self, total, old_total;
    const char *text; /* NULL if the file could not be read */
    bool follows_gap;
} tl_source_row;

/* One function's lines that cost anything, and those around them. */
typedef struct tl_source_listing {
    const char *within, *function, *file;
    const char *metric, *unit;
    const char *note; /* what the reader must know of the text, or NULL */
    bool estimated, compared;
    double total, old_total;
    TL_LIST(tl_source_row) rows;
} tl_source_listing;

typedef TL_LIST(tl_source_listing) tl_source_listings;

/* Reads the source files now. `old` is NULL unless two runs are compared. */
int tl_source_list(tl_arena *arena, const tl_run *old, const tl_run *run,
                   const tl_browsing *browsing, const tl_view *view, tl_source_listings *listings,
                   tally_error *err);

/* The call tree, the bottom-up tree and the callers, as `browsing` asks. */
int tl_browse_text(tl_printer *printer, const tl_run *run, const tl_browsing *browsing,
                   const tl_view *view, tally_error *err);
void tl_source_text(tl_printer *printer, const tl_source_listings *listings);

#endif

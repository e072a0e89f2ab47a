/* Sheets as people read them, for Markdown and the terminal. */
#ifndef TL_COMMAND_EXPORT_SHOWN_H
#define TL_COMMAND_EXPORT_SHOWN_H

#include "command/export/sheet.h"
#include "core/view/units.h"

/* tl_scaled, which also knows the sheets' own units: "share", and any that ends in "/s". */
tl_shown tl_entry_shown(const tl_entry *entry, tl_statistic statistic, const char *unit);

typedef struct tl_listed {
    size_t row, depth;
} tl_listed;

typedef TL_LIST(tl_listed) tl_listing;

/* Up to `limit` rows, each after its parent. A tree keeps its costliest rows, and a flat sheet its
 * first ones. */
tl_listing tl_sheet_list(tl_arena *arena, const tl_sheet *sheet, size_t limit);

#endif

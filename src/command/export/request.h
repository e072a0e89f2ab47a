/* What `tally report` and the MCP tool of that name are asked to show. Each thing that is asked for
 * either acts or is refused, with the reason: nothing is ignored in silence. */
#ifndef TL_COMMAND_EXPORT_REQUEST_H
#define TL_COMMAND_EXPORT_REQUEST_H

#include "command/export/formats.h"
#include "command/load/read.h"
#include "core/view/slice.h"

/* Zeros give the usual text. */
typedef struct tl_report_request {
    const char *format, *out; /* without the first, the second's ending chooses */
    tl_browsing browsing;
    tl_view view;
    tl_slice slice;
} tl_report_request;

/* Whether it asks for anything but a place to write to. */
bool tl_request_asks_anything(const tl_report_request *request);

/* The checks that need no run. Returns the format, or NULL. */
const tl_export_format *tl_request_check(tl_arena *arena, const tl_report_request *request,
                                         tally_error *err);

/* Prints the answer. The document is cut down to what was asked for. */
int tl_request_answer(tl_printer *printer, tl_document *document, const tl_export_format *format,
                      const tl_report_request *request, tally_error *err);

#endif

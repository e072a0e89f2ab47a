/* The report for a terminal, which core/view lays out. */
#include "core/view/text.h"
#include "command/export/comparison.h"
#include "command/export/formats.h"

static int write_run(tl_printer *printer, const tl_export *export)
{
    tl_view view = *export->view;
    view.code = true;
    tl_report_text(printer, export->run, &view);
    return 0;
}

const tl_export_format tl_export_as_text = {"text", ".txt",
                                            TL_TAKES_LIMIT | TL_TAKES_METRIC | TL_TAKES_VIEW,
                                            write_run, tl_comparison_text};

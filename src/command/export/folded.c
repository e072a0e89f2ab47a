/* Folded stacks, as flamegraph.pl and speedscope read them: "main;parse 1200". */
#include "command/export/formats.h"
#include "command/export/put.h"
#include <math.h>
#include <string.h>

/* The format has no escapes. A semicolon would split the frame, and flamegraph.pl takes a number
 * at the end of a name for the first count of a differential. */
static const char *frame_name(tl_printer *printer, const char *name)
{
    char *text = (char *)tl_printer_visible(printer, *name ? name : "(unnamed)"); /* a new copy */
    char *space = strrchr(text, ' ');
    if (space && !space[1 + strspn(space + 1, "0123456789.")])
        *space = '_';
    for (char *c = text; (c = strchr(c, ';'));)
        *c = ':';
    return text;
}

static void put_stack(tl_text *out, const tl_tree *tree, const char **names, size_t node)
{
    int64_t parent = tree->nodes.items[node].parent;
    if (parent >= 0) {
        put_stack(out, tree, names, (size_t)parent);
        tl_text_put(out, ";");
    }
    tl_text_put(out, names[node]);
}

static int write_run(tl_printer *printer, const tl_export *export)
{
    const tl_tree *tree = export->tree;
    const char **names = tl_arena_alloc(&printer->scratch, tree->nodes.count, sizeof *names);
    for (size_t i = 0; names && i < tree->nodes.count; i++) {
        names[i] = frame_name(printer, tree->nodes.items[i].name);
        double self = tl_tree_self(tree->columns.items, i);
        self = tree->per_step ? self : round(self);
        if (!(self > 0))
            continue;
        put_stack(&printer->text, tree, names, i);
        if (self == floor(self) && self < 9e18)
            tl_put_number(&printer->text, " ", self);
        else
            tl_text_format(&printer->text, " %.4f", self);
        tl_text_put(&printer->text, "\n");
    }
    return 0;
}

const tl_export_format tl_export_as_folded = {"folded", ".folded", TL_SHOWS_TREE | TL_TAKES_METRIC,
                                              write_run, NULL};

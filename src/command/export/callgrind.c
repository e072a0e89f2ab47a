/* The Callgrind format, for KCachegrind and callgrind_annotate. */
#include "command/export/formats.h"
#include "command/export/put.h"
#include <ctype.h>
#include <string.h>

typedef struct callgrind_writer {
    tl_text *out;
    const tl_tree *tree;
    tl_index functions, files, objects;
    uint64_t *inclusive; /* a row of columns for each node */
} callgrind_writer;

/* Each name is given once and then goes by number, which also keeps one that starts with a
 * parenthesis from being read as a number. */
static void put_name(tl_text *out, const char *key, tl_index *names, const char *name)
{
    name = name && name[strspn(name, " ")] ? name : "???";
    size_t before = names->keys.count, at = tl_index_of(names, name, 0);
    tl_text_put(out, key);
    tl_put_number(out, "=(", (double)at + 1);
    tl_text_put(out, at == before ? ") " : ")");
    tl_text_visible(out, at == before ? name : "");
    tl_text_put(out, "\n");
}

/* Inlined code has no count of calls, so it stands apart from the copy that has one. */
static void put_function(callgrind_writer *w, const tl_tree_node *node, bool called)
{
    const char *name =
        node->inlined ? tl_arena_format(w->tree->arena, "%s [inlined]", node->name) : node->name;
    put_name(w->out, called ? "cob" : "ob", &w->objects, node->module);
    put_name(w->out, called ? "cfi" : "fl", &w->files, node->file);
    put_name(w->out, called ? "cfn" : "fn", &w->functions, name);
}

static void put_self(callgrind_writer *w, size_t at)
{
    const tl_tree *tree = w->tree;
    put_function(w, &tree->nodes.items[at], false);
    tl_json_number(w->out, (double)tree->nodes.items[at].line);
    TL_EACH(column, &tree->columns)
        tl_put_number(w->out, " ", (double)tl_tree_whole(tree, tl_tree_self(column, at)));
    tl_text_put(w->out, "\n");
}

/* Everything that one line called one function for. */
typedef struct callgrind_call {
    const tl_tree_node *callee;
    uint64_t calls, *inclusive;
} callgrind_call;

static void put_call(callgrind_writer *w, const callgrind_call *call)
{
    const tl_tree_node *caller = &w->tree->nodes.items[call->callee->parent];
    put_function(w, caller, false);
    put_function(w, call->callee, true);
    /* Stacks do not tell how often a call was made, but the format needs at least one. */
    tl_put_number(w->out, "calls=", call->calls ? (double)call->calls : 1);
    tl_put_number(w->out, " ", (double)call->callee->line);
    tl_put_number(w->out, "\n", (double)caller->line);
    for (size_t i = 0; i < w->tree->columns.count; i++)
        tl_put_number(w->out, " ", (double)call->inclusive[i]);
    tl_text_put(w->out, "\n");
}

/* The tree has a node for each line of a callee. */
static void put_calls(callgrind_writer *w)
{
    const tl_tree *tree = w->tree;
    tl_index index = {.arena = tree->arena};
    TL_LIST(callgrind_call) calls = {0};
    for (size_t at = 0; at < tree->nodes.count; at++) {
        const tl_tree_node *node = &tree->nodes.items[at];
        uint64_t *inclusive = w->inclusive + at * tree->columns.count;
        uint64_t key = (uint64_t)node->parent << 32 | node->function << 1 | node->inlined;
        callgrind_call *call =
            node->parent < 0 ? NULL : TL_INDEXED(&index, &calls, node->file ? node->file : "", key);
        if (!call)
            continue;
        for (size_t i = 0; call->callee && i < tree->columns.count; i++)
            call->inclusive[i] += inclusive[i];
        if (!call->callee)
            *call = (callgrind_call){node, 0, inclusive};
        call->calls += tl_tree_whole(tree, node->calls);
    }
    TL_EACH(call, &calls)
        put_call(w, call);
}

static void put_event(tl_text *out, const tl_tree_column *column)
{
    tl_text_put(out, isalpha((unsigned char)*column->metric) ? " " : " m");
    for (const char *c = column->metric; *c; c++)
        tl_text_add(out, isalnum((unsigned char)*c) ? c : "_", 1);
}

static void put_header(tl_text *out, const tl_run *run, const tl_tree *tree)
{
    tl_text_put(out, "# callgrind format\nversion: 1\ncreator: tally " TL_VERSION "\ncmd: ");
    tl_text_visible(out, tl_run_title(run));
    if (tree->per_step)
        tl_text_put(out, "\ndesc: Costs: for 1,000 steps of each benchmark");
    TL_EACH(column, &tree->columns) {
        tl_text_put(out, "\nevent:");
        put_event(out, column);
        tl_text_put(out, " : ");
        tl_text_visible(out, column->metric);
        tl_text_put(out, " (");
        tl_text_visible(out, column->unit);
        tl_text_format(out, "%s%s)", *tl_tree_caveat(column) ? ", " : "", tl_tree_caveat(column));
    }
    tl_text_put(out, "\npositions: line\nevents:");
    TL_EACH(column, &tree->columns)
        put_event(out, column);
    tl_text_put(out, "\n");
}

static int write_run(tl_printer *printer, const tl_export *export)
{
    const tl_run *run = export->run;
    const tl_tree *tree = export->tree;
    const tl_index empty = {.arena = &printer->scratch};
    size_t width = tree->columns.count, count = tree->nodes.count;
    callgrind_writer w = {&printer->text, tree, empty, empty, empty, NULL};
    w.inclusive = tl_arena_alloc(&printer->scratch, (count + 1) * width, sizeof *w.inclusive);
    if (!w.inclusive)
        return tl_no_memory(export->err);
    for (size_t at = count; at-- > 0;) {
        int64_t parent = tree->nodes.items[at].parent;
        uint64_t *own = w.inclusive + at * width;
        uint64_t *above = w.inclusive + (parent < 0 ? count : (size_t)parent) * width;
        for (size_t i = 0; i < width; i++) {
            own[i] += tl_tree_whole(tree, tl_tree_self(&tree->columns.items[i], at));
            above[i] += own[i];
        }
    }
    put_header(w.out, run, tree);
    tl_text_put(w.out, "summary:");
    for (size_t i = 0; i < width; i++)
        tl_put_number(w.out, " ", (double)w.inclusive[count * width + i]);
    tl_text_put(w.out, "\n\n");
    for (size_t at = 0; at < count; at++)
        put_self(&w, at);
    put_calls(&w);
    return 0;
}

const tl_export_format tl_export_as_callgrind = {
    "callgrind", ".callgrind", TL_SHOWS_TREE | TL_TAKES_METRIC | TL_SHOWS_LINES, write_run, NULL};

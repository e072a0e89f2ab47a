/* What the translator counted, as a tree. */
#include "core/view/names.h"
#include "core/view/tree.h"
#include <math.h>
#include <string.h>

/* As a share of a cost. */
#define ROUNDING_ERROR 1e-9

static size_t add_function(tl_tree *tree, const char *name, const char *file, const char *module,
                           uint64_t line)
{
    name = tl_brief_function(tree->arena, name);
    bool is_library = !strcmp(name, TL_SMALL_CALLS) || tl_is_library_code(name, file, module);
    return tl_tree_add_function(tree, (tl_tree_function){name, file, module, line, is_library, 0});
}

/* One of the paths' functions. */
typedef struct path_function {
    size_t in_tree;
    double *left; /* a row for each metric, of each line's cost that no path has taken yet */
} path_function;

static path_function prepare(tl_tree *tree, const tl_run_paths *paths, const tl_path_function *f)
{
    size_t width = tree->by_line ? f->lines.count : 0, cells = width * paths->metrics.count;
    path_function prepared = {add_function(tree, f->name, f->file, f->module, f->line),
                              tl_arena_alloc(tree->arena, cells, sizeof(double))};
    if (!tree->arena->failed)
        tree->functions.items[prepared.in_tree].size += f->size;
    for (size_t i = 0; prepared.left && i < cells; i++)
        prepared.left[i] = tl_path_cost(&f->lines.items[i % width].self, i / width);
    return prepared;
}

typedef struct path_walk {
    tl_tree *tree;
    const tl_run_paths *paths;
    path_function *functions;
    struct path_place {
        int64_t above; /* the node that its own nodes are under */
        bool inlined;
    } * places;
    double *taken;
} path_walk;

static int64_t node_at(path_walk *w, size_t path, uint64_t line)
{
    size_t index = w->paths->nodes.items[path].function;
    const tl_path_function *function = &w->paths->functions.items[index];
    return tl_tree_add_child(w->tree, w->places[path].above, w->functions[index].in_tree,
                             function->file, line && w->tree->by_line ? line : function->line,
                             w->places[path].inlined);
}

/* The compiler splits a function into parts, which call one another or are inlined back. */
static bool is_part_of_caller(const path_walk *w, const tl_run_path *path)
{
    size_t callee = path->function, caller = w->paths->nodes.items[path->parent].function;
    const tl_path_function *functions = w->paths->functions.items;
    return w->functions[callee].in_tree == w->functions[caller].in_tree &&
           functions[callee].line == functions[caller].line &&
           (path->inlined || (caller != callee && strstr(functions[callee].name, ".part.")));
}

static void add_path(path_walk *w, int64_t root, size_t at)
{
    const tl_run_path *path = &w->paths->nodes.items[at];
    const tl_path_function *function = &w->paths->functions.items[path->function];
    bool is_part = path->parent >= 0 && is_part_of_caller(w, path);
    if (is_part)
        w->places[at] = w->places[path->parent];
    else
        w->places[at] = (struct path_place){
            path->parent < 0 ? root : node_at(w, (size_t)path->parent, path->line), path->inlined};
    int64_t entry = node_at(w, at, 0);
    size_t width = w->tree->by_line ? function->lines.count : 0;
    for (size_t metric = 0; metric < w->paths->metrics.count; metric++) {
        const char *name = w->paths->metrics.items[metric];
        double cost = tl_path_cost(&path->self, metric);
        double rest = tl_apportion(cost, w->functions[path->function].left + metric * width,
                                   w->taken, width, !w->tree->per_step);
        tl_tree_charge(w->tree, entry, name, "count", rest > ROUNDING_ERROR * cost ? rest : 0);
        for (size_t i = 0; i < width; i++)
            if (w->taken[i] > 0)
                tl_tree_charge(w->tree, node_at(w, at, function->lines.items[i].line), name,
                               "count", w->taken[i]);
    }
    if (!is_part && !isnan(path->calls))
        tl_tree_add_calls(w->tree, entry, path->calls);
}

static void add_paths(tl_tree *tree, int64_t root, const tl_run_paths *paths)
{
    path_walk w = {tree, paths,
                   tl_arena_alloc(tree->arena, paths->functions.count, sizeof *w.functions),
                   tl_arena_alloc(tree->arena, paths->nodes.count, sizeof *w.places), NULL};
    size_t widest = 0;
    for (size_t i = 0; w.functions && i < paths->functions.count; i++) {
        w.functions[i] = prepare(tree, paths, &paths->functions.items[i]);
        widest = TL_MAX(widest, paths->functions.items[i].lines.count);
    }
    w.taken = tl_arena_alloc(tree->arena, widest, sizeof *w.taken);
    if (!w.functions || !w.places)
        return;
    for (size_t i = 0; i < paths->nodes.count && !tree->arena->failed; i++)
        add_path(&w, root, i);
}

static bool are_sound(const tl_run_paths *paths)
{
    TL_EACH(path, &paths->nodes)
        if (path->function >= paths->functions.count)
            return false;
    return paths->nodes.count > 0;
}

/* A function of a run that has no paths. */
typedef struct flat_function {
    tl_run_cost left; /* what its listed lines leave over */
    size_t in_tree;
} flat_function;

static void add_cost(tl_tree *tree, int64_t root, size_t function, const tl_run_cost *cost)
{
    int64_t node = tl_tree_add_child(tree, root, function, cost->file, cost->line, false);
    tl_tree_charge(tree, node, TL_METRIC_INSTRUCTIONS, "count", cost->instructions);
}

/* A function is listed with the file of its first instruction, which may have been inlined from a
 * library's header. */
static void find_own_files(tl_tree *tree, const tl_index *names, flat_function *functions,
                           const tl_run_costs *lines)
{
    TL_EACH(line, lines) {
        int64_t at = tl_index_find(names, line->name, 0);
        tl_run_cost *function = at < 0 ? NULL : &functions[at].left;
        if (function && (!function->file || (tl_is_library_code("", function->file, NULL) &&
                                             !tl_is_library_code("", line->file, NULL)))) {
            function->file = line->file;
            function->line = line->line;
        }
    }
    for (flat_function *f = functions; f < functions + names->keys.count; f++)
        f->in_tree = add_function(tree, f->left.name, f->left.file, f->left.module, f->left.line);
}

static void add_flat(tl_tree *tree, int64_t root, const tl_run_code *code)
{
    tl_index names = {.arena = tree->arena};
    flat_function *functions =
        tl_arena_alloc(tree->arena, code->functions.count, sizeof *functions);
    if (!functions)
        return;
    TL_EACH(f, &code->functions) {
        tl_run_cost *first = &functions[tl_index_of(&names, f->name, 0)].left;
        if (first->name)
            add_cost(tree, root, add_function(tree, f->name, f->file, f->module, f->line), f);
        else
            *first = *f;
    }
    find_own_files(tree, &names, functions, &code->lines);
    TL_EACH(line, &code->lines) {
        int64_t at = tree->by_line ? tl_index_find(&names, line->name, 0) : -1;
        if (at >= 0 && line->instructions <= functions[at].left.instructions) {
            functions[at].left.instructions -= line->instructions;
            add_cost(tree, root, functions[at].in_tree, line);
        }
    }
    for (const flat_function *f = functions; f < functions + names.keys.count; f++)
        if (f->left.instructions > 0)
            add_cost(tree, root, f->in_tree, &f->left);
}

void tl_tree_add_code(tl_tree *tree, int64_t root, const tl_run_code *code)
{
    if (code->paths && are_sound(code->paths)) {
        tree->no_callers = code->paths->missing ? code->paths->missing : tree->no_callers;
        tree->cut |= code->paths->cut;
        add_paths(tree, root, code->paths);
    } else {
        tree->no_callers = "the run has no call paths; record it again";
        add_flat(tree, root, code);
    }
}

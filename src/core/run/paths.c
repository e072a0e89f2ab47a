#include "core/run/paths.h"

#include "core/base/sort.h"
#include <inttypes.h>
#include <math.h>

static const tl_field line_fields[] = {
    TL_FIELD(tl_path_line, line, TL_INTEGER),
    TL_FIELD(tl_path_line, self, TL_NUMBERS),
};
static const tl_shape line_shape = TL_SHAPE(tl_path_line, line_fields);

static const tl_field function_fields[] = {
    TL_FIELD(tl_path_function, name, TL_STRING, TL_REQUIRED),
    TL_FIELD(tl_path_function, module, TL_STRING),
    TL_FIELD(tl_path_function, file, TL_STRING),
    TL_FIELD(tl_path_function, line, TL_INTEGER),
    TL_FIELD(tl_path_function, lines, TL_ARRAY, TL_OPTIONAL, &line_shape),
    TL_FIELD(tl_path_function, size, TL_INTEGER),
};
static const tl_shape function_shape = TL_SHAPE(tl_path_function, function_fields);

static const tl_field path_fields[] = {
    TL_FIELD(tl_run_path, parent, TL_PARENT),
    TL_FIELD(tl_run_path, function, TL_INTEGER, TL_ALWAYS),
    TL_FIELD(tl_run_path, line, TL_INTEGER),
    TL_FIELD(tl_run_path, inlined, TL_BOOLEAN),
    TL_FIELD(tl_run_path, calls, TL_NUMBER),
    TL_FIELD(tl_run_path, self, TL_NUMBERS),
};
static const tl_shape path_shape = TL_SHAPE(tl_run_path, path_fields);

static const tl_field paths_fields[] = {
    TL_FIELD(tl_run_paths, metrics, TL_STRINGS, TL_ALWAYS),
    TL_FIELD(tl_run_paths, functions, TL_ARRAY, TL_ALWAYS, &function_shape),
    TL_FIELD(tl_run_paths, nodes, TL_ARRAY, TL_ALWAYS, &path_shape),
    TL_FIELD(tl_run_paths, cut, TL_BOOLEAN),
    TL_FIELD(tl_run_paths, missing, TL_STRING),
};
const tl_shape tl_paths_shape = TL_SHAPE(tl_run_paths, paths_fields);

tl_path_builder tl_path_builder_start(tl_arena *arena, tl_arena *scratch)
{
    const tl_index empty = {.arena = scratch};
    return (tl_path_builder){arena, tl_shape_new(&tl_paths_shape, arena), empty, empty, empty, {0}};
}

static bool has_failed(tl_path_builder *builder)
{
    return builder->arena->failed |= builder->nodes.arena->failed;
}

size_t tl_paths_function(tl_path_builder *builder, tl_path_function function)
{
    const char *key =
        tl_arena_format(builder->functions.arena, "%s\n%s\n%s", function.name,
                        function.module ? function.module : "", function.file ? function.file : "");
    size_t at = tl_index_of(&builder->functions, key, function.line);
    if (!has_failed(builder) && at == builder->paths->functions.count)
        TL_APPEND(
            builder->arena, &builder->paths->functions,
            {function.name, function.module, function.file, function.line, .size = function.size});
    return at;
}

int64_t tl_paths_enter(tl_path_builder *builder, tl_run_path path)
{
    const char *key = tl_arena_format(builder->nodes.arena, "%" PRIu64 " %" PRIu64 " %d",
                                      path.function, path.line, path.inlined);
    size_t at = tl_index_of(&builder->nodes, key, (uint64_t)path.parent);
    if (has_failed(builder))
        return -1;
    path.self = (tl_reals){0};
    if (at == builder->paths->nodes.count) {
        TL_APPEND(builder->arena, &builder->paths->nodes, path);
    } else if (!isnan(path.calls)) {
        double *calls = &builder->paths->nodes.items[at].calls;
        *calls = isnan(*calls) ? path.calls : *calls + path.calls;
    }
    return has_failed(builder) ? -1 : (int64_t)at;
}

static void add_at(tl_arena *arena, tl_reals *self, size_t metric, double cost)
{
    while (self->count <= metric)
        if (!TL_PUSH(arena, self))
            return;
    self->items[metric] += cost;
}

void tl_paths_charge(tl_path_builder *builder, int64_t path, size_t metric, double cost)
{
    if (path >= 0 && cost != 0 && !has_failed(builder))
        add_at(builder->arena, &builder->paths->nodes.items[path].self, metric, cost);
}

void tl_paths_charge_line(tl_path_builder *builder, size_t function, uint64_t line, size_t metric,
                          double cost)
{
    size_t *place = cost == 0 ? NULL
                              : TL_INDEXED(&builder->lines, &builder->line_places, "",
                                           (uint64_t)function << 32 | (uint32_t)line);
    if (!place || has_failed(builder))
        return;
    tl_path_function *owner = &builder->paths->functions.items[function];
    if (!*place) {
        TL_APPEND(builder->arena, &owner->lines, {.line = line});
        *place = owner->lines.count;
    }
    if (!has_failed(builder))
        add_at(builder->arena, &owner->lines.items[*place - 1].self, metric, cost);
}

static double magnitude(double cost)
{
    return cost > 0 ? cost : cost < 0 ? -cost : 0;
}

/* A path's weight is its share of each metric, added up, with its callees'. No child outweighs its
 * parent, so those above `*least` form a tree. */
static double *weigh(tl_arena *scratch, const tl_run_paths *paths, double *least)
{
    size_t count = paths->nodes.count;
    double *weights = tl_arena_alloc(scratch, 2 * count + 1, sizeof *weights);
    *least = -1;
    if (!weights || count <= TL_MOST_CALL_PATHS)
        return weights;
    for (size_t metric = 0; metric < paths->metrics.count; metric++) {
        double whole = 0;
        TL_EACH(path, &paths->nodes)
            whole += magnitude(tl_path_cost(&path->self, metric));
        for (size_t i = 0; whole > 0 && i < count; i++)
            weights[i] += magnitude(tl_path_cost(&paths->nodes.items[i].self, metric)) / whole;
    }
    double *sorted = weights + count;
    for (size_t i = count; i-- > 0;) {
        if (paths->nodes.items[i].parent >= 0)
            weights[paths->nodes.items[i].parent] += weights[i];
        sorted[i] = weights[i];
    }
    tl_merge_sort(scratch, sorted, count, sizeof *sorted, tl_compare_falling, &(size_t){0});
    *least = sorted[TL_MOST_CALL_PATHS];
    return weights;
}

typedef struct path_addition {
    tl_path_builder *builder;
    const tl_run_paths *from;
    double steps;
    int64_t *metrics;  /* the builder's index for each of `from`'s, or -1 to leave it out */
    size_t *functions; /* the same, plus one; 0 until it is needed */
} path_addition;

static size_t add_function(path_addition *a, size_t index)
{
    const tl_path_function *function = &a->from->functions.items[index];
    if (a->functions[index])
        return a->functions[index] - 1;
    size_t at = tl_paths_function(a->builder, *function);
    a->functions[index] = at + 1;
    TL_EACH(line, &function->lines)
        for (size_t i = 0; i < a->from->metrics.count; i++)
            if (a->metrics[i] >= 0)
                tl_paths_charge_line(a->builder, at, line->line, (size_t)a->metrics[i],
                                     tl_path_cost(&line->self, i) / a->steps);
    return at;
}

static void add_metrics(path_addition *a, bool joins)
{
    tl_strings *names = &a->builder->paths->metrics;
    for (size_t i = 0; i < a->from->metrics.count; i++) {
        const char **known = TL_FIND(names, a->from->metrics.items[i]);
        a->metrics[i] = !known ? (int64_t)names->count : joins ? -1 : known - names->items;
        if (!known)
            TL_APPEND(a->builder->arena, names, a->from->metrics.items[i]);
    }
}

void tl_paths_add(tl_path_builder *builder, const tl_run_paths *from, double steps, bool joins)
{
    tl_arena *scratch = builder->nodes.arena;
    path_addition a = {builder, from, steps,
                       tl_arena_alloc(scratch, from->metrics.count, sizeof *a.metrics),
                       tl_arena_alloc(scratch, from->functions.count, sizeof *a.functions)};
    int64_t *places = tl_arena_alloc(scratch, from->nodes.count, sizeof *places);
    double least, *weights = weigh(scratch, from, &least);
    if (has_failed(builder))
        return;
    add_metrics(&a, joins);
    builder->paths->cut |= from->cut;
    if (!builder->paths->missing)
        builder->paths->missing = from->missing;
    for (size_t i = 0; i < from->nodes.count; i++) {
        tl_run_path path = from->nodes.items[i];
        bool is_gathered = path.parent >= 0 && !(weights[path.parent] > least);
        path.parent = path.parent < 0 ? -1 : places[path.parent];
        if (weights[i] > least && path.function < from->functions.count) {
            path.function = add_function(&a, path.function);
            path.calls = joins ? NAN : path.calls / steps;
        } else if (!is_gathered) {
            size_t small = tl_paths_function(builder, (tl_path_function){.name = TL_SMALL_CALLS});
            path = (tl_run_path){path.parent, small, .calls = NAN, .self = path.self};
        }
        places[i] = is_gathered ? path.parent : tl_paths_enter(builder, path);
        for (size_t metric = 0; metric < from->metrics.count; metric++)
            if (a.metrics[metric] >= 0)
                tl_paths_charge(builder, places[i], (size_t)a.metrics[metric],
                                tl_path_cost(&path.self, metric) / steps);
    }
}

tl_run_paths *tl_paths_combine(tl_arena *arena, const tl_run_paths *a, const tl_run_paths *b,
                               bool joins)
{
    if (!a || !b)
        return NULL;
    tl_arena scratch = {0};
    tl_path_builder builder = tl_path_builder_start(arena, &scratch);
    tl_paths_add(&builder, a, 1, false);
    tl_paths_add(&builder, b, 1, joins);
    tl_arena_free(&scratch);
    return arena->failed ? NULL : builder.paths;
}

double tl_apportion(double cost, double *left, double *taken, size_t count, bool whole)
{
    double supply = 0, passed = 0, given = 0;
    for (size_t i = 0; i < count; i++)
        supply += left[i] > 0 ? left[i] : 0;
    double wanted = cost > 0 ? TL_MIN(cost, supply) : 0;
    for (size_t i = 0; i < count; i++) {
        passed += left[i] > 0 ? left[i] : 0;
        double due = passed < supply ? wanted * (passed / supply) : wanted;
        if (whole && due < wanted && due < (double)INT64_MAX)
            due = TL_MIN((double)(int64_t)(due + 0.5), wanted);
        taken[i] = due - given;
        left[i] -= taken[i];
        given = due;
    }
    return cost - given;
}

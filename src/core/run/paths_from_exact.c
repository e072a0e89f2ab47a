/* Names the translator's call paths, and divides each among the calls that were inlined in it. */
#include "core/base/strings.h"
#include "core/run/from_exact.h"
#include "core/run/inlined.h"
#include "core/run/metric.h"
#include "core/symbols/symbols.h"
#include <math.h>

enum { MOST_INLINED = 64 };

/* An address, as the function that holds it and then each call that was inlined there. */
typedef struct named_address {
    size_t count;
    struct named_frame {
        size_t function;
        uint64_t line;
    } * frames;
} named_address;

typedef struct path_namer {
    tl_arena *scratch;
    tl_symbols *symbols;
    const tl_exact_profile *profile;
    TL_LIST(int) counts;    /* for each metric, its index in tl_sim_costs */
    tl_path_builder calls;  /* it has the functions for both */
    tl_path_builder pieces; /* each root is a function of the machine code */
    int64_t *piece_at;      /* for each address, its node in `pieces`, or -1 */
    int64_t *path_of;       /* for each of the translator's paths, its node in `calls`, or -1 */
    tl_index texts; /* copies that outlast the symbols; thousands of functions share one file */
    tl_index addresses;
    TL_LIST(named_address) named;
    /* At each depth, the latest frame and its function, which the next address mostly shares. */
    struct known_frame {
        tl_frame frame;
        uint32_t module;
        size_t function;
    } * latest;
} path_namer;

/* A function's cold part is reached by a jump, so its cost is on the function's own paths. */
static const char *without_cold(path_namer *n, const char *name)
{
    const char *cold = strstr(name, " [clone .cold");
    cold = cold ? cold : strstr(name, ".cold");
    return cold ? tl_arena_format(n->scratch, "%.*s", (int)(cold - name), name) : name;
}

static named_address name_address(path_namer *n, uint32_t module_index, uint64_t offset)
{
    const char *module = n->profile->modules[module_index];
    tl_frame frames[MOST_INLINED];
    size_t count = tl_symbols_frames(n->symbols, module, offset, frames, MOST_INLINED);
    named_address named = {count, tl_arena_alloc(n->scratch, count, sizeof *named.frames)};
    for (size_t i = 0; named.frames && i < count; i++) {
        const tl_frame *frame = &frames[count - 1 - i];
        const char *name = frame->function;
        const char *file = frame->start_file ? frame->start_file : frame->file;
        uint64_t line = tl_compare_text(file, frame->file) ? 0 : frame->line;
        struct known_frame *known = &n->latest[i];
        if (name && name == known->frame.function && file == known->frame.start_file &&
            frame->start_line == known->frame.start_line && module_index == known->module) {
            named.frames[i] = (struct named_frame){known->function, line};
            continue;
        }
        if (!name && module[0] != '[')
            name = tl_function_label(n->scratch, module,
                                     tl_symbols_function_start(n->symbols, module, offset));
        tl_path_function function = {
            tl_index_intern(&n->texts, name ? without_cold(n, name) : module),
            tl_index_intern(&n->texts, module), tl_index_intern(&n->texts, file),
            .line = frame->start_line};
        *known = (struct known_frame){*frame, module_index, tl_paths_function(&n->calls, function)};
        known->frame.start_file = file;
        named.frames[i] = (struct named_frame){known->function, line};
    }
    named.count = named.frames ? count : 0;
    return named;
}

static named_address name_once(path_namer *n, uint32_t module, uint64_t offset)
{
    named_address *named =
        TL_INDEXED(&n->addresses, &n->named, n->profile->modules[module], offset);
    if (named && !named->count)
        *named = name_address(n, module, offset);
    return named ? *named : (named_address){0};
}

/* Goes from a function's path down through the calls that were inlined at an address. */
static int64_t enter_inlined(tl_path_builder *builder, int64_t path, named_address at)
{
    for (size_t i = 1; path >= 0 && i < at.count; i++)
        path = tl_paths_enter(
            builder,
            (tl_run_path){path, at.frames[i].function, at.frames[i - 1].line, true, NAN, {0}});
    return path;
}

/* The edges of a benchmark's brackets, which its totals have had subtracted. */
static bool is_ours(const path_namer *n, uint32_t module)
{
    return strstr(n->profile->modules[module], "/libtally-bench.so");
}

static bool is_same_piece(named_address a, named_address b)
{
    bool is_same = a.count == b.count;
    for (size_t i = 0; is_same && i < a.count; i++)
        is_same = a.frames[i].function == b.frames[i].function &&
                  (i + 1 == a.count || a.frames[i].line == b.frames[i].line);
    return is_same;
}

static void add_addresses(path_namer *n, bool of_benchmark)
{
    const tl_exact_profile *profile = n->profile;
    named_address before = {0};
    int64_t piece = -1;
    for (size_t i = 0; i < profile->address_count && !n->scratch->failed; i++) {
        const tl_exact_address *address = &profile->addresses[i];
        n->piece_at[i] = -1;
        if (of_benchmark && is_ours(n, address->module))
            continue;
        named_address at = name_once(n, address->module, address->offset);
        if (!at.count || n->scratch->failed)
            continue;
        n->calls.paths->functions.items[at.frames[at.count - 1].function].size +=
            address->count != 0;
        tl_run_path root = {-1, at.frames[0].function, .calls = NAN};
        if (!is_same_piece(before, at))
            piece = enter_inlined(&n->pieces, tl_paths_enter(&n->pieces, root), at);
        before = at;
        n->piece_at[i] = piece;
        for (size_t metric = 0; metric < n->counts.count; metric++) {
            int count = n->counts.items[metric];
            double cost = count == TL_EXACT_INSTRUCTIONS ? (double)address->count
                          : profile->simulated ? (double)profile->simulated[i].value[count]
                                               : 0;
            tl_paths_charge(&n->pieces, piece, metric, cost);
            tl_paths_charge_line(&n->calls, at.frames[at.count - 1].function,
                                 at.frames[at.count - 1].line, metric, cost);
        }
    }
}

/* Which paths cost anything, were called, or lead to one that did. */
static bool *find_live(path_namer *n)
{
    const tl_exact_profile *profile = n->profile;
    bool *live = tl_arena_alloc(n->scratch, profile->path_count, sizeof *live);
    for (size_t i = profile->path_count; live && i-- > 0;) {
        const tl_exact_path *path = &profile->paths[i];
        live[i] |= path->calls != 0;
        TL_EACH(count, &n->counts)
            live[i] |= path->self.value[*count] != 0;
        if (live[i] && path->parent >= 0)
            live[path->parent] = true;
    }
    return live;
}

/* A PLT stub has no name, and jumps on within its first few bytes. */
static bool *find_stubs(path_namer *n)
{
    enum { STUB_BYTES = 16, STUB_INSTRUCTIONS = 4 };
    const tl_exact_profile *profile = n->profile;
    bool *stubs = tl_arena_alloc(n->scratch, profile->path_count, sizeof *stubs);
    for (size_t i = 0; stubs && i < profile->path_count; i++) {
        const tl_exact_path *path = &profile->paths[i];
        const tl_exact_path *stub = path->parent < 0 ? NULL : &profile->paths[path->parent];
        if (stub && stub->parent >= 0 && path->site_module == stub->module &&
            path->site_offset - stub->offset < STUB_BYTES &&
            stub->self.value[TL_EXACT_INSTRUCTIONS] <= STUB_INSTRUCTIONS * stub->calls &&
            !tl_symbols_find(n->symbols, profile->modules[stub->module], stub->offset).function)
            stubs[path->parent] = true;
    }
    return stubs;
}

/* Where one of the translator's paths went. A stub's is its caller, and the line of the call. */
typedef struct path_place {
    int64_t path;
    uint64_t line;
} path_place;

static path_place call_site(path_namer *n, const tl_exact_path *path, int64_t caller)
{
    named_address site = name_once(n, path->site_module, path->site_offset);
    if (!site.count || site.frames[0].function != n->calls.paths->nodes.items[caller].function)
        return (path_place){caller, 0};
    return (path_place){enter_inlined(&n->calls, caller, site), site.frames[site.count - 1].line};
}

/* What leads up to a benchmark's steps is left out, so that its body is the root. */
static void add_calls(path_namer *n, bool of_benchmark)
{
    const tl_exact_profile *profile = n->profile;
    path_place *places = tl_arena_alloc(n->scratch, profile->path_count, sizeof *places);
    const bool *live = find_live(n), *stubs = find_stubs(n);
    for (size_t i = 0; i < profile->path_count && !n->scratch->failed; i++) {
        const tl_exact_path *path = &profile->paths[i];
        path_place from = path->parent < 0 ? (path_place){-1, 0} : places[path->parent];
        bool is_idle = from.path < 0 && !path->self.value[TL_EXACT_INSTRUCTIONS];
        places[i].path = n->path_of[i] = -1;
        if (!live[i] || (of_benchmark && (is_idle || is_ours(n, path->module))))
            continue;
        named_address callee = name_once(n, path->module, path->offset);
        /* A jump to a function's cold part, or to another piece of it, is no call. */
        bool is_part = path->is_jump && from.path >= 0 && !stubs[path->parent] && callee.count &&
                       callee.frames[0].function == n->calls.paths->nodes.items[from.path].function;
        if (from.path >= 0 && !stubs[path->parent] && !is_part)
            from = call_site(n, path, from.path);
        double calls = of_benchmark && from.path < 0 ? NAN : (double)path->calls;
        if (stubs[i] || is_part)
            places[i] = from;
        else if (callee.count)
            places[i].path =
                tl_paths_enter(&n->calls, (tl_run_path){from.path, callee.frames[0].function,
                                                        from.line, .calls = calls});
        n->path_of[i] = stubs[i] ? -1 : places[i].path;
        for (size_t metric = 0; metric < n->counts.count; metric++)
            tl_paths_charge(&n->calls, places[i].path, metric,
                            (double)path->self.value[n->counts.items[metric]]);
    }
}

static void add_metric(path_namer *n, tl_source_id source, int count)
{
    TL_APPEND(n->scratch, &n->counts, count);
    TL_APPEND(n->scratch, &n->calls.paths->metrics, tl_built_in_of(source, count)->name);
}

static void name_paths(path_namer *n, bool of_benchmark)
{
    const tl_exact_profile *profile = n->profile;
    add_metric(n, TL_FROM_EXACT, TL_EXACT_INSTRUCTIONS);
    for (int count = TL_SIM_CYCLES; profile->simulated && count < TL_SIM_COUNTS; count++)
        add_metric(n, TL_FROM_SIMULATOR, count);
    if (profile->path_count)
        add_metric(n, TL_FROM_EXACT, TL_EXACT_SYSCALLS);
    add_addresses(n, of_benchmark);
    if (profile->path_count) {
        n->calls.paths->cut = profile->are_paths_cut;
        add_calls(n, of_benchmark);
        tl_paths_divide(&n->calls, n->pieces.paths, profile, n->path_of, n->piece_at);
        return;
    }
    n->calls.paths->nodes.items = n->pieces.paths->nodes.items;
    n->calls.paths->nodes.count = n->pieces.paths->nodes.count;
    n->calls.paths->missing = "the translator did not record them";
}

tl_run_paths *tl_paths_record(tl_arena *arena, const tl_exact_profile *profile, tl_symbols *symbols,
                              double steps)
{
    tl_arena scratch = {0};
    path_namer n = {&scratch,
                    symbols,
                    profile,
                    .calls = tl_path_builder_start(&scratch, &scratch),
                    .pieces = tl_path_builder_start(&scratch, &scratch),
                    .piece_at =
                        tl_arena_alloc(&scratch, profile->address_count, sizeof *n.piece_at),
                    .path_of = tl_arena_alloc(&scratch, profile->path_count, sizeof *n.path_of),
                    .addresses.arena = &scratch,
                    .texts.arena = arena,
                    .latest = tl_arena_alloc(&scratch, MOST_INLINED, sizeof *n.latest)};
    tl_path_builder result = tl_path_builder_start(arena, &scratch);
    if (!scratch.failed)
        name_paths(&n, steps > 0);
    if (!scratch.failed)
        tl_paths_add(&result, n.calls.paths, steps > 0 ? steps : 1, false);
    bool failed = scratch.failed || arena->failed;
    tl_arena_free(&scratch);
    return failed ? NULL : result.paths;
}

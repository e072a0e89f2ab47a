/* Call paths: where each cost lands, and how often each path is called. */
#include "check.h"

#include "core/base/file.h"
#include "core/base/format.h"
#include "core/symbols/symbols.h"

#include <stdlib.h>
#include <string.h>

#define CALLS PROGRAMS "/calls"

static run profiled;
static tl_symbols *symbols;

static void profile(const char *const *argv, const tl_sim_processor *simulate)
{
    run_counted(&profiled, argv,
                (run_options){.exact = {.profiling = TL_PROFILE_WHOLE, .simulate = simulate}});
    assert_int_equal(tl_symbols_open(&symbols), 0);
}

static void release(void)
{
    tl_symbols_close(symbols);
    run_free(&profiled);
}

static const char *name_of(const tl_exact_path *path)
{
    const char *module = profiled.result.profile.modules[path->module];
    const char *name = tl_symbols_find(symbols, module, path->offset).function;
    return name ? name : "";
}

static const tl_exact_path *parent_of(const tl_exact_path *path)
{
    return path->parent == TL_NO_PARENT ? NULL : &profiled.result.profile.paths[path->parent];
}

/* `names` are innermost first, and "^" stands above a root. */
static bool ends_with(const tl_exact_path *path, const char *const *names)
{
    for (; *names && path; names++, path = parent_of(path))
        if (strcmp(name_of(path), *names) != 0)
            return false;
    return !*names || strcmp(*names, "^") == 0;
}

static void assert_path(const char *const *names, int64_t calls, int64_t instructions)
{
    const tl_exact_profile *all = &profiled.result.profile;
    for (const tl_exact_path *path = all->paths; path < all->paths + all->path_count; path++) {
        if (ends_with(path, names)) {
            calls -= path->calls;
            instructions -= path->self.value[TL_EXACT_INSTRUCTIONS];
        }
    }
    if (calls || instructions)
        fail_msg("%s from %s lacks %ld calls and %ld instructions", names[0], names[1], calls,
                 instructions);
}

static void assert_every_awkward_path(const tl_sim_processor *simulate)
{
    profile(COMMAND(CALLS), simulate);
    assert_path(COMMAND("leaf", "often", "main"), 5000, 5000 * 7);
    assert_path(COMMAND("leaf", "tail", "main"), 1, 3);
    assert_path(COMMAND("leaf", "tail_by_pointer", "main"), 1, 5);
    assert_path(COMMAND("pong", "ping", "main"), 999, 999);
    assert_path(COMMAND("recursive", "recursive", "main"), 1000, 0);
    assert_path(COMMAND("leaf", "recursive", "main"), 1, 21);
    assert_path(COMMAND("leaf", "even", "odd", "even", "main"), 1, 41);
    assert_path(COMMAND("leaf", "after_longjmp", "main"), 1, 61);
    assert_path(COMMAND("leaf", "after_throw", "main"), 1, 81);
    assert_path(COMMAND("leaf", "handler", "^"), 1, 101);
    assert_path(COMMAND("leaf", "after_signal", "main"), 1, 121);
    assert_path(COMMAND("leaf", "in_thread"), 1, 141);
    assert_path(COMMAND("leaf", "in_child", "main"), 1, 161);
    assert_path(COMMAND("leaf", "fibre_a", "^"), 3, 3 * 181);
    assert_path(COMMAND("leaf", "fibre_b", "^"), 3, 3 * 201);
    assert_path(COMMAND("leaf", "scheduler", "main"), 6, 6 * 221);
    assert_false(profiled.result.profile.are_paths_cut);
    release();
}

TEST(tail_calls_recursion_longjmp_exceptions_signals_threads_and_fibres_keep_their_paths)
{
    assert_every_awkward_path(NULL);
}

TEST(they_do_so_while_simulating)
{
    assert_every_awkward_path(&tl_sim_standard);
}

TEST(a_path_beyond_the_depth_limit_stays_with_its_caller_and_says_so)
{
    profile(COMMAND(CALLS, "deep"), NULL);
    assert_true(profiled.result.profile.are_paths_cut);
    assert_in_range(profiled.result.profile.path_count, TL_PATH_DEPTH, 2 * TL_PATH_DEPTH);
    assert_profile_adds_up(&profiled);
    release();
}

TEST(brackets_weigh_paths_and_simulated_cycles_as_they_do_addresses)
{
    run_counted(
        &profiled, COMMAND(SCENARIO, "weigh", "100000"),
        (run_options){.exact = {.profiling = TL_PROFILE_BRACKETS, .simulate = &tl_sim_standard}});
    assert_int_equal(tl_symbols_open(&symbols), 0);
    assert_path(COMMAND("spin"), 0, 400000);
    const tl_exact_profile *all = &profiled.result.profile;
    int64_t by_path = 0, by_address = 0;
    for (size_t i = 0; i < all->path_count; i++)
        by_path += all->paths[i].self.value[TL_SIM_CYCLES];
    for (size_t i = 0; i < all->address_count; i++)
        by_address += all->simulated[i].value[TL_SIM_CYCLES];
    assert_in_range(by_path, 198000, 202000); /* a cycle for each turn */
    assert_in_range(by_address, by_path - 8, by_path + 8);
    release();
}

static bool is_under(const tl_exact_path *path, const char *name)
{
    while (path && strcmp(name_of(path), name) != 0)
        path = parent_of(path);
    return path;
}

typedef struct {
    int64_t calls, inclusive;
} call_totals;

static call_totals add_up_paths(const char *function)
{
    call_totals totals = {0};
    const tl_exact_profile *all = &profiled.result.profile;
    for (const tl_exact_path *path = all->paths; path < all->paths + all->path_count; path++) {
        totals.calls += strcmp(name_of(path), function) == 0 ? path->calls : 0;
        totals.inclusive += is_under(path, function) ? path->self.value[TL_EXACT_INSTRUCTIONS] : 0;
    }
    return totals;
}

/* Each call is "cfn=NAME", then "calls=COUNT LINE", then "LINE COST". */
static call_totals add_up_callgrind(const char *text, const char *function)
{
    char heading[128];
    call_totals totals = {0};
    tl_format(heading, sizeof heading, "\ncfn=%s\ncalls=", function);
    while ((text = strstr(text, heading))) {
        text += strlen(heading);
        totals.calls += strtoll(text, NULL, 10);
        totals.inclusive += strtoll(strchr(strchr(text, '\n'), ' '), NULL, 10);
    }
    return totals;
}

/* Callgrind counts each iteration of `rep` as an instruction. The functions must hold all of the
 * run's, or none. */
static void assert_as_callgrind(const char *workload, const char *const *functions, bool hold_reps)
{
    char option[256];
    const char *path = scratch_path("callgrind.out");
    const char *const *environment = COMMAND("LD_BIND_NOW=1");
    tl_format(option, sizeof option, "--callgrind-out-file=%s", path);
    run r;
    run_command(&r,
                COMMAND("valgrind", "-q", "--tool=callgrind", "--compress-strings=no",
                        "--skip-plt=no", option, PROGRAMS "/workload", "twice", workload),
                (run_options){.is_native = true, .environment = environment});
    assert_int_equal(r.status, 0);
    run_free(&r);
    tl_text text = {0};
    assert_int_equal(tl_file_read(path, 1 << 26, &text), 0);

    profile(COMMAND(PROGRAMS "/workload", "twice", workload), NULL);
    for (; *functions; functions++) {
        call_totals ours = add_up_paths(*functions);
        call_totals theirs = add_up_callgrind(tl_text_string(&text), *functions);
        print_message("%s: %ld calls, %ld instructions\n", *functions, ours.calls, ours.inclusive);
        assert_true(ours.calls > 0);
        assert_int_equal(ours.calls, theirs.calls);
        uint64_t reps = hold_reps ? profiled.result.totals.value[TL_EXACT_REP_ITERATIONS] : 0;
        assert_int_equal(ours.inclusive + (int64_t)reps, theirs.inclusive);
    }
    release();
    tl_text_free(&text);
}

TEST(calls_and_inclusive_counts_equal_callgrinds_in_real_libraries)
{
    need_program("valgrind");
    need_program(PROGRAMS "/workload");
    assert_as_callgrind("cjson", COMMAND("cJSON_Parse"), true);
    assert_as_callgrind("qsort", COMMAND("compare_numbers"), false);
    assert_as_callgrind("zlib", COMMAND("adler32", "deflateEnd"), false);
    assert_as_callgrind("sqlite", COMMAND("sqlite3_bind_int", "sqlite3_reset"), false);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            tail_calls_recursion_longjmp_exceptions_signals_threads_and_fibres_keep_their_paths),
        cmocka_unit_test(they_do_so_while_simulating),
        cmocka_unit_test(a_path_beyond_the_depth_limit_stays_with_its_caller_and_says_so),
        cmocka_unit_test(brackets_weigh_paths_and_simulated_cycles_as_they_do_addresses),
        cmocka_unit_test(calls_and_inclusive_counts_equal_callgrinds_in_real_libraries),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

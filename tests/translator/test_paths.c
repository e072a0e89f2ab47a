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

/* It passes over a function's cold part. */
static const tl_exact_path *parent_of(const tl_exact_path *path)
{
    if (path->parent == TL_NO_PARENT)
        return NULL;
    path = &profiled.result.profile.paths[path->parent];
    return strstr(name_of(path), ".cold") ? parent_of(path) : path;
}

/* `names` are innermost first, and "^" stands above a root. */
static bool ends_with(const tl_exact_path *path, const char *const *names)
{
    for (; *names && path; names++, path = parent_of(path))
        if (strcmp(name_of(path), *names) != 0)
            return false;
    return !*names || strcmp(*names, "^") == 0;
}

/* The sum of all the paths that end so. */
static tl_exact_path add_up(const char *const *names)
{
    tl_exact_path sum = {0};
    const tl_exact_profile *all = &profiled.result.profile;
    for (const tl_exact_path *path = all->paths; path < all->paths + all->path_count; path++) {
        if (ends_with(path, names)) {
            sum.calls += path->calls;
            sum.self.value[TL_EXACT_INSTRUCTIONS] += path->self.value[TL_EXACT_INSTRUCTIONS];
            sum.self.value[TL_EXACT_SYSCALLS] += path->self.value[TL_EXACT_SYSCALLS];
        }
    }
    return sum;
}

static void assert_path(const char *const *names, int64_t calls, int64_t instructions)
{
    tl_exact_path sum = add_up(names);
    if (sum.calls != calls || sum.self.value[TL_EXACT_INSTRUCTIONS] != instructions)
        fail_msg("%s from %s has %ld calls and %ld instructions", names[0], names[1], sum.calls,
                 sum.self.value[TL_EXACT_INSTRUCTIONS]);
}

/* How often these paths ran the instruction that lies `distance` bytes into their function. */
static int64_t runs_at(const char *const *names, uint64_t distance)
{
    int64_t runs = 0;
    const tl_exact_profile *all = &profiled.result.profile;
    for (const tl_exact_stretch *s = all->stretches; s < all->stretches + all->stretch_count; s++)
        for (size_t at = s->first; at < s->end; at++)
            if (all->addresses[at].offset == all->paths[s->path].offset + distance &&
                ends_with(&all->paths[s->path], names))
                runs += s->runs;
    return runs;
}

static void assert_ways_through_either_are_told_apart(void)
{
    enum { FIRST_WAY = 5, SECOND_WAY = 8 };
    assert_int_equal(runs_at(COMMAND("either", "one_way"), FIRST_WAY), 0);
    assert_int_equal(runs_at(COMMAND("either", "one_way"), SECOND_WAY), 1);
    assert_int_equal(runs_at(COMMAND("either", "other_way"), FIRST_WAY), 2);
    assert_int_equal(runs_at(COMMAND("either", "other_way"), SECOND_WAY), 0);
}

static void assert_every_awkward_path(const tl_sim_processor *simulate)
{
    profile(COMMAND(CALLS), simulate);
    assert_path(COMMAND("leaf", "often", "main"), 5000, 5000 * 7);
    assert_path(COMMAND("leaf", "tail", "main"), 1, 3);
    assert_path(COMMAND("leaf", "tail_by_pointer", "main"), 1, 5);
    assert_path(COMMAND("leaf", "tail_if", "main"), 1, 9);
    assert_path(COMMAND("fallen_into", "falls", "main"), 1, 2);
    assert_path(COMMAND("leaf", "ends_in_call", "main"), 2, 2 * 17);
    assert_path(COMMAND("returned_into", "ends_in_call", "main"), 2, 2 * 3);
    assert_path(COMMAND("leaf", "by_thunk", "main"), 1, 11);
    assert_path(COMMAND("leaf", "unlisted", "main"), 2, 2 * 13);
    assert_path(COMMAND("leaf", "unwinding", "main"), 10001, 10001 * 3);
    assert_path(COMMAND("leaf", "main"), 1, 15);
    assert_path(COMMAND("ping", "pong", "ping", "main"), 999, 0);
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
    assert_path(COMMAND("leaf", "wandering", "fibre_c", "^"), 1, 241);
    assert_int_equal(add_up(COMMAND("ask_pid", "asking")).self.value[TL_EXACT_SYSCALLS], 3);
    assert_ways_through_either_are_told_apart();
    assert_false(profiled.result.profile.are_paths_cut);
    assert_profile_adds_up(&profiled);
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

static void assert_signals_change_no_path(const tl_sim_processor *simulate)
{
    profile(COMMAND(CALLS, "signals"), simulate);
    int64_t turns = add_up(COMMAND("every_way")).calls;
    assert_true(turns > 0);
    assert_path(COMMAND("leaf", "every_way"), turns, 3 * turns);
    assert_path(COMMAND("leaf", "tail", "every_way"), turns, 3 * turns);
    assert_path(COMMAND("leaf", "tail_if", "every_way"), turns, 3 * turns);
    assert_path(COMMAND("leaf", "tail_by_pointer", "every_way"), turns, 3 * turns);
    assert_path(COMMAND("unlisted", "every_way"), turns, 6 * turns);
    assert_path(COMMAND("leaf", "unlisted", "every_way"), 2 * turns, 6 * turns);
    assert_int_equal(add_up(COMMAND("lrand48")).calls, turns);
    assert_profile_adds_up(&profiled);
    release();
}

TEST(signals_that_land_in_the_midst_of_calls_change_no_path)
{
    assert_signals_change_no_path(NULL);
    assert_signals_change_no_path(&tl_sim_standard);
}

TEST(a_path_beyond_the_depth_limit_is_shortened_and_says_so)
{
    profile(COMMAND(CALLS, "deep"), NULL);
    assert_true(profiled.result.profile.are_paths_cut);
    assert_in_range(profiled.result.profile.path_count, TL_PATH_DEPTH, 2 * TL_PATH_DEPTH);
    assert_profile_adds_up(&profiled);
    release();
}

TEST(a_fibre_at_the_depth_limit_can_move_to_another_thread)
{
    profile(COMMAND(CALLS, "deep-fibre"), &tl_sim_standard);
    assert_path(COMMAND("leaf"), 1, 241);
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
        cmocka_unit_test(signals_that_land_in_the_midst_of_calls_change_no_path),
        cmocka_unit_test(a_path_beyond_the_depth_limit_is_shortened_and_says_so),
        cmocka_unit_test(a_fibre_at_the_depth_limit_can_move_to_another_thread),
        cmocka_unit_test(brackets_weigh_paths_and_simulated_cycles_as_they_do_addresses),
        cmocka_unit_test(calls_and_inclusive_counts_equal_callgrinds_in_real_libraries),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

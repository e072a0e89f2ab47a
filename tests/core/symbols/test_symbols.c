#include "support/unit.h"

#include "core/symbols/fold.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static tl_symbols *symbols;

typedef struct {
    uint64_t offset;
    int line, call_line;
} place;

/* Asks the library itself where one of its instructions is. */
static place place_in(const char *library, const char *function)
{
    if (access(library, F_OK) != 0) {
        print_message("skipped: %s was not built\n", library);
        skip();
    }
    place found = {0};
    uintptr_t address = 0;
    struct link_map *map = NULL;
    void *handle = dlopen(library, RTLD_NOW);
    assert_int_equal(dlinfo(handle, RTLD_DI_LINKMAP, &map), 0);
    void *entry = dlsym(handle, function);
    found.line = strcmp(function, "outer") == 0
                     ? ((int (*)(uintptr_t *, int *))entry)(&address, &found.call_line)
                     : ((int (*)(uintptr_t *))entry)(&address);
    found.offset = address - map->l_addr;
    dlclose(handle);
    return found;
}

static void assert_frame(tl_frame frame, const char *function, int line)
{
    assert_string_equal(frame.function ? frame.function : "(none)", function);
    assert_string_equal(frame.file ? frame.file : "(none)", SOURCE);
    assert_int_equal(frame.line, line);
}

static void assert_knows_everything(const char *library)
{
    tl_frame frames[4];
    place at = place_in(library, "outer");
    assert_frame(tl_symbols_find(symbols, library, at.offset), "hidden", at.line);
    assert_int_equal(tl_symbols_frames(symbols, library, at.offset, frames, 4), 2);
    assert_frame(frames[0], "inner", at.line);
    assert_frame(frames[1], "hidden", at.call_line);
    assert_int_equal(tl_symbols_frames(symbols, library, at.offset, frames, 1), 1);
}

TEST(gcc_output_gives_functions_lines_and_inlined_calls)
{
    assert_knows_everything(SAMPLES "/gcc.so");
}

TEST(clang_output_gives_functions_lines_and_inlined_calls)
{
    assert_knows_everything(SAMPLES "/clang.so");
}

TEST(a_separate_debug_file_is_found)
{
    assert_knows_everything(SAMPLES "/linked.so");
}

TEST(only_mangled_names_are_demangled)
{
    place at = place_in(SAMPLES "/gcc.so", "_ZN5shape4areaEPm");
    assert_frame(tl_symbols_find(symbols, SAMPLES "/gcc.so", at.offset),
                 "shape::area(unsigned long*)", at.line);
    at = place_in(SAMPLES "/gcc.so", "f");
    assert_frame(tl_symbols_find(symbols, SAMPLES "/gcc.so", at.offset), "f", at.line);
}

TEST(a_stripped_function_is_labelled_with_its_start)
{
    const char *library = SAMPLES "/stripped.so";
    place at = place_in(library, "outer");
    assert_null(tl_symbols_find(symbols, library, at.offset).function);
    uint64_t start = tl_symbols_function_start(symbols, library, at.offset);
    assert_string_equal(tl_symbols_find(symbols, SAMPLES "/gcc.so", start).function, "hidden");
    const char *before = tl_symbols_find(symbols, SAMPLES "/gcc.so", start - 1).function;
    assert_true(!before || strcmp(before, "hidden") != 0);
    tl_arena arena = {0};
    assert_string_equal(tl_function_label(&arena, library, 0x1f0), "stripped.so+0x1f0");
    tl_arena_free(&arena);
}

TEST(a_file_that_is_missing_or_not_elf_has_no_names)
{
    tl_frame frame;
    assert_int_equal(tl_symbols_frames(symbols, "/no/such/file", 64, &frame, 1), 1);
    assert_null(frame.function);
    assert_null(tl_symbols_find(symbols, SOURCE, 64).file);
    assert_int_equal(tl_symbols_function_start(symbols, SOURCE, 64), 64);
}

TEST(a_profile_folds_into_functions_and_lines_costliest_first)
{
    const char *const modules[] = {SAMPLES "/gcc.so", "/gone/libx.so"};
    place f = place_in(modules[0], "f"), inner = place_in(modules[0], "outer");
    uint64_t hidden = tl_symbols_function_start(symbols, modules[0], inner.offset);
    const tl_exact_address addresses[] = {
        {hidden, 3, 0}, {inner.offset, 40, 0}, {f.offset, -7, 0}, {0x40, 20, 1}};
    tl_arena arena = {0};
    tl_costs costs = tl_costs_fold(
        &arena, symbols,
        &(tl_exact_profile){
            .modules = modules, .module_count = 2, .addresses = addresses, .address_count = 4});
    assert_false(arena.failed);
    assert_int_equal(costs.functions.count, 3);
    assert_string_equal(costs.functions.items[0].name, "hidden");
    assert_int_equal(costs.functions.items[0].instructions, 43);
    assert_string_equal(costs.functions.items[1].name, "libx.so+0x40");
    assert_int_equal(costs.functions.items[2].instructions, -7);
    assert_int_equal(costs.lines.items[0].line, inner.line);
    assert_int_equal(costs.lines.items[costs.lines.count - 1].line, f.line);
    tl_arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gcc_output_gives_functions_lines_and_inlined_calls),
        cmocka_unit_test(clang_output_gives_functions_lines_and_inlined_calls),
        cmocka_unit_test(a_separate_debug_file_is_found),
        cmocka_unit_test(only_mangled_names_are_demangled),
        cmocka_unit_test(a_stripped_function_is_labelled_with_its_start),
        cmocka_unit_test(a_file_that_is_missing_or_not_elf_has_no_names),
        cmocka_unit_test(a_profile_folds_into_functions_and_lines_costliest_first),
    };
    if (tl_symbols_open(&symbols) < 0)
        return 1;
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    tl_symbols_close(symbols);
    return failures;
}

#include "check.h"

#include "core/base/memory.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void need_program(const char *program)
{
    if (!run_can_find(program)) {
        print_message("skipped: %s is not there\n", program);
        skip();
    }
}

void assert_contains(const char *text, const char *part)
{
    if (!text || !strstr(text, part))
        fail_msg("\"%s\" lacks \"%s\"", text ? text : "(null)", part);
}

static void assert_counted(const run *r)
{
    if (r->result.missing)
        fail_msg("not counted: %s\n%s", r->result.missing, run_output(r));
}

void run_counted(run *r, const char *const *argv, run_options options)
{
    run_command(r, argv, options);
    if (r->status != 0)
        fail_msg("status %#x: %s", (unsigned)r->status, run_output(r));
    assert_counted(r);
}

uint64_t count_instructions(const char *const *argv, run_options options)
{
    run r;
    run_counted(&r, argv, options);
    uint64_t count = run_instructions(&r);
    run_free(&r);
    return count;
}

void run_unchanged(run *r, const char *const *argv, run_options options)
{
    run native;
    run_command(r, argv, options);
    options.is_native = true;
    run_command(&native, argv, options);
    assert_null(strstr(run_output(&native), "not so: "));
    assert_string_equal(run_output(r), run_output(&native));
    assert_int_equal(r->output.length, native.output.length);
    assert_memory_equal(run_output(r), run_output(&native), native.output.length);
    assert_int_equal(r->status, native.status);
    run_free(&native);
}

void assert_profile_adds_up(const run *r)
{
    const tl_exact_profile *profile = &r->result.profile;
    int64_t by_address = 0, by_path = 0;
    for (size_t i = 0; i < profile->address_count; i++)
        by_address += profile->addresses[i].count;
    for (size_t i = 0; i < profile->path_count; i++)
        by_path += profile->paths[i].self.value[TL_EXACT_INSTRUCTIONS];
    assert_int_equal(by_address, run_instructions(r));
    assert_int_equal(by_path, run_instructions(r));
    by_path = 0;
    for (size_t i = 0; i < profile->path_count; i++)
        by_path += profile->paths[i].self.value[TL_EXACT_SYSCALLS];
    assert_int_equal(by_path, r->result.totals.value[TL_EXACT_SYSCALLS]);

    for (size_t count = TL_SIM_CYCLES; profile->simulated && count < TL_SIM_COUNTS; count++) {
        by_address = by_path = 0;
        for (size_t i = 0; i < profile->address_count; i++)
            by_address += profile->simulated[i].value[count];
        for (size_t i = 0; i < profile->path_count; i++)
            by_path += profile->paths[i].self.value[count];
        /* Each thread and process rounds each kind of cycle down. */
        int64_t total = (int64_t)r->result.simulated.value[count];
        int64_t rounding = count <= TL_SIM_KERNEL_CYCLES ? 40 : 0;
        if (llabs(by_address - total) > rounding || llabs(by_path - total) > rounding)
            fail_msg("count %zu is %ld, but %ld by address and %ld by path", count, total,
                     by_address, by_path);
    }
}

static int64_t count_spins(const char *program, const char *scenario, const char *turns,
                           const tl_sim_processor *simulate)
{
    run r;
    run_unchanged(&r, COMMAND(program, scenario, turns),
                  (run_options){.exact = {.profiling = TL_PROFILE_WHOLE, .simulate = simulate}});
    assert_counted(&r);
    assert_profile_adds_up(&r);
    int64_t total = (int64_t)run_instructions(&r);
    run_free(&r);
    return total;
}

/* Simulating one of the two runs shows that this changes neither the program nor its counts. */
void assert_spins(const char *program, const char *scenario, uint64_t loops, uint64_t slack)
{
    int64_t extra = count_spins(program, scenario, "2000000", NULL) -
                    count_spins(program, scenario, "1000000", &tl_sim_standard);
    assert_in_range(extra, 2000000 * loops - slack, 2000000 * loops + slack);
}

static tl_arena paths;
static char folder[] = "/tmp/tally-exact-XXXXXX";

static int remove_entry(const char *path, TL_UNUSED const struct stat *file, TL_UNUSED int type,
                        TL_UNUSED struct FTW *place)
{
    return remove(path);
}

static void remove_folder(void)
{
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_path(const char *name)
{
    if (!paths.chunk) {
        assert_non_null(mkdtemp(folder));
        atexit(remove_folder);
    }
    return tl_arena_format(&paths, "%s/%s", folder, name);
}

const char *scratch_file(const char *name, const char *text, unsigned mode)
{
    const char *path = scratch_path(name);
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, mode);
    assert_int_equal(write(fd, text, strlen(text)), strlen(text));
    close(fd);
    return path;
}

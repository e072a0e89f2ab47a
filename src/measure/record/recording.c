#include "measure/record/recording.h"

#include "core/base/environment.h"
#include "core/base/monotonic.h"
#include "core/base/pid_pattern.h"
#include "core/base/platform.h"
#include "core/base/process.h"
#include "core/base/variables.h"
#include "measure/child/lib_folder.h"
#include "measure/exact/translated.h"
#include "measure/record/outside.h"
#include "measure/record/target.h"
#include "measure/record/watcher.h"
#include "measure/stat/metered.h"
#include "runtime/meter/rusage.h"
#include "runtime/preload/platforms.h"
#include <inttypes.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>

/* Root's command may change its user, and the programs that it then starts must still be able to
 * make their journals. So anyone may add files to an inner folder, but only the command's processes
 * know its name: neither folder can be listed, and each file is its maker's alone. */
static int make_folder(tl_recording *recording, tally_error *err)
{
    int status = tl_scratch_make(&recording->scratch, "record", err);
    const char *outer = recording->folder = recording->scratch.path;
    uint64_t secret[2];
    if (status || geteuid() != 0 || getentropy(secret, sizeof secret) != 0)
        return status;
    const char *inner = tl_arena_format(&recording->arena, "%s/%016" PRIx64 "%016" PRIx64, outer,
                                        secret[0], secret[1]);
    if (mkdir(inner, 0700) == 0 && chmod(inner, 01733) == 0 && chmod(outer, 0711) == 0)
        recording->folder = inner;
    return 0;
}

/* The loader splits LD_PRELOAD at spaces and colons, so a path that has one is given by a link. */
static int find_libraries(tl_recording *recording, const char **folder, tally_error *err)
{
    char lib[PATH_MAX];
    if (!tl_lib_folder_find("tally/native/libtally-follow.so", lib))
        return tl_fail(err, ENOENT,
                       "libtally-follow.so is not in the lib folder beside this command; install "
                       "tally again");
    *folder = tl_arena_copy(&recording->arena, lib);
    if (!strpbrk(lib, " :;"))
        return 0;
    *folder = tl_arena_format(&recording->arena, "%s/lib", recording->scratch.path);
    if (strpbrk(*folder, " :;") || symlink(lib, *folder) != 0)
        return tl_fail(err, EINVAL,
                       "LD_PRELOAD cannot hold a space or a colon, as in %s; set TMPDIR to a path "
                       "that has neither",
                       lib);
    return 0;
}

static int set_preloads(tl_recording *recording, tl_environment *environment, tally_error *err)
{
    static const char linux_only[] = TL_NEEDS_LINUX("recording with --heap, --locks or --cpu");
    if (!TL_ON_LINUX)
        return tl_fail(err, ENOTSUP, "%s. Without them, the command's spans are recorded",
                       linux_only);
    const char *folder;
    int status = find_libraries(recording, &folder, err);
    if (status)
        return status;
    folder = tl_arena_format(&recording->arena, "%s/tally/" TL_PRELOAD_FOLDER, folder);
    /* Each goes in front of those before it. */
    const char *const libraries[] = {"libtally.so", "libtally-follow.so",
                                     recording->cpu_period ? "libtally-sampler.so" : NULL,
                                     recording->heap_one_in ? "libtally-heap.so" : NULL,
                                     recording->locks ? "libtally-locks.so" : NULL};
    for (size_t i = 0; i < TL_COUNT(libraries); i++)
        if (libraries[i])
            tl_environment_prepend(
                environment, "LD_PRELOAD",
                tl_arena_format(&recording->arena, "%s/%s", folder, libraries[i]));
    /* Our libraries work only with others of their release, and a RUNPATH may lead to older ones.
     */
    tl_environment_prepend(environment, "LD_LIBRARY_PATH", folder);
    /* Otherwise AddressSanitizer refuses to start behind any preloaded library. */
    tl_environment_prepend(environment, "ASAN_OPTIONS", "verify_asan_link_order=0");
    return 0;
}

static void set_number(tl_environment *environment, tl_variable variable, uint64_t value)
{
    tl_environment_set(environment, tl_variable_name(variable),
                       value ? tl_arena_format(environment->arena, "%" PRIu64, value) : NULL);
}

int tl_recording_prepare(tl_recording *recording, tl_child *child, tally_error *err)
{
    tl_arena *arena = &recording->arena;
    tl_environment environment =
        tl_environment_from(arena, child->environment ? child->environment : environ);
    int status = make_folder(recording, err);
    if (!status && tl_recording_preloads(recording))
        status = set_preloads(recording, &environment, err);
    if (status)
        return status;
    tl_environment_set(&environment, tl_variable_name(TL_TALLY_RECORD), recording->folder);
    set_number(&environment, TL_TALLY_HEAP, recording->heap_one_in);
    set_number(&environment, TL_TALLY_CPU, recording->cpu_period);
    set_number(&environment, TL_TALLY_CPU_TIMER, recording->cpu_timer);
    tl_environment_set(
        &environment, tl_variable_name(TL_TALLY_OUT),
        tl_arena_format(arena, "%s/%%p.json", tl_pid_pattern_quote(arena, recording->folder)));
    tl_environment_set(&environment, tl_variable_name(TL_TALLY_OUT_OWNER), NULL);
    if (recording->interval) /* so that a program that has spans hands them over as often */
        tl_environment_set(&environment, tl_variable_name(TL_TALLY_INTERVAL),
                           tl_arena_format(arena, "%g", (double)recording->interval / 1e9));
    child->environment = tl_environment_entries(&environment);
    recording->namer = (tl_namer){.arena = &recording->names, .folder = recording->folder};
    return arena->failed ? tl_no_memory(err) : 0;
}

static void read_childrens_time(void *context)
{
    tl_recording *recording = context;
    recording->census.childrens_time = tl_target_childrens_time(recording->child->pid);
}

static int run_command(tl_recording *recording, tl_child *child, tl_run *run, tally_error *err)
{
    tl_census *census = &recording->census;
    recording->child = child;
    child->at_end = read_childrens_time;
    child->ctx = recording;
    int status = tl_watcher_start(recording, err);
    status = status ? status : tl_outside_begin(recording, err);
    status = status ? status : tl_metered_run(child, "time,cpu-time,max-rss", false, run, err);
    census->cpu_time = tl_usage_cpu_ns(&child->usage);
    if (!status)
        tl_outside_end(recording, run);
    census->ended = tl_monotonic_ns();
    tl_watcher_stop(recording);
    child->at_end = NULL;
    child->ctx = recording->child = NULL;
    census->arena = &recording->arena;
    census->root = (uint64_t)child->pid;
    return status;
}

int tl_recording_run(tl_recording *recording, tl_child *child, tl_run *run, tally_error *err)
{
    int status = tl_recording_prepare(recording, child, err);
    if (status)
        return status;
    tl_translated translated = {0};
    tl_exact_options exact = {.profiling = TL_PROFILE_WHOLE,
                              .copies = recording->folder,
                              .simulate = recording->simulates ? &recording->processor : NULL};
    if (recording->exact)
        child->translated = tl_translated_prepare(&translated, run, child->command[0], exact);
    status = run_command(recording, child, run, err);
    tl_translated_collect(&translated, run);
    if (child->translated && !tl_recording_preloads(recording))
        tl_metered_note_our_work(run, "the translator's");
    child->translated = NULL;
    if (status)
        return status;
    if (recording->exact)
        tl_translated_record(&translated, run);
    if (tl_recording_preloads(recording))
        tl_metered_note_our_work(run, "the recorder's");
    tl_recording_collect(recording, child->command[0], run);
    tl_outside_snapshot(recording, run);
    return 0;
}

void tl_recording_close(tl_recording *recording)
{
    tl_watcher_free(recording);
    tl_sampling_close(recording->sampling);
    tl_namer_close(&recording->namer);
    tl_scratch_remove(&recording->scratch);
    tl_arena_free(&recording->names);
    tl_arena_free(&recording->arena);
}

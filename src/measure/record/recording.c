#include "measure/record/recording.h"

#include "core/base/file.h"
#include "core/base/platform.h"
#include "core/base/process.h"
#include "core/base/self.h"
#include "core/base/variables.h"
#include "runtime/stacks/layout.h"
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int make_folder(tl_recording *recording, tally_error *err)
{
    char folder[PATH_MAX];
    int status = tl_scratch_folder("record", folder, err);
    if (!status)
        recording->folder = tl_arena_copy(&recording->arena, folder);
    return status;
}

/* Beside the installed command, or in its build tree. */
static int find_library(tl_recording *recording, const char *name, const char **path,
                        tally_error *err)
{
    static const char *const places[] = {TL_BIN_TO_LIB, "../lib"};
    tl_arena *arena = &recording->arena;
    char self[PATH_MAX], home[PATH_MAX];
    char *slash = tl_self_path(self, sizeof self) ? strrchr(self, '/') : NULL;
    for (size_t i = 0; slash && i < TL_COUNT(places); i++) {
        *slash = '\0';
        if (!realpath(tl_arena_format(arena, "%s/%s", self, places[i]), home) ||
            access(*path = tl_arena_format(arena, "%s/%s", home, name), R_OK) != 0)
            continue;
        if (!strpbrk(home, " :"))
            return 0;
        const char *link = tl_arena_format(arena, "%s/lib", recording->folder);
        if (strpbrk(link, " :") || (symlink(home, link) != 0 && errno != EEXIST))
            return tl_fail(err, EINVAL,
                           "LD_PRELOAD cannot hold a space or a colon, as in %s; set TMPDIR to a "
                           "path that has neither",
                           home);
        *path = tl_arena_format(arena, "%s/%s", link, name);
        return 0;
    }
    return tl_fail(err, ENOENT,
                   "%s is not in the lib folder beside this command; install tally again", name);
}

/* Takes a variable out, and with a value, puts it back. */
static void set(tl_recording *recording, const char *name, const char *value)
{
    tl_strings *all = &recording->environment;
    size_t length = strlen(name), kept = 0;
    TL_EACH(pair, all)
        if (strncmp(*pair, name, length) != 0 || (*pair)[length] != '=')
            all->items[kept++] = *pair;
    all->count = kept;
    if (value)
        TL_APPEND(&recording->arena, all, tl_arena_format(&recording->arena, "%s=%s", name, value));
}

static void prepend(tl_recording *recording, const char *name, const char *value)
{
    const char *old = getenv(name);
    set(recording, name,
        old && *old ? tl_arena_format(&recording->arena, "%s:%s", value, old) : value);
}

static int set_preloads(tl_recording *recording, tally_error *err)
{
    static const char linux_only[] = TL_NEEDS_LINUX("recording with --heap, --locks or --cpu");
    if (!recording->locks && !recording->heap_one_in && !recording->cpu_period)
        return 0;
    if (!TL_ON_LINUX)
        return tl_fail(err, ENOTSUP, "%s. Without them, the command's spans are recorded",
                       linux_only);
    const char *const wanted[] = {recording->locks ? "tally/libtally-locks.so" : NULL,
                                  recording->heap_one_in ? "libtally-heap.so.0" : NULL,
                                  recording->cpu_period ? "tally/libtally-sampler.so" : NULL,
                                  "tally/libtally-follow.so"};
    const char *all = NULL;
    for (size_t i = 0; i < TL_COUNT(wanted); i++) {
        const char *path = NULL;
        int status = wanted[i] ? find_library(recording, wanted[i], &path, err) : 0;
        if (status)
            return status;
        if (path)
            all = all ? tl_arena_format(&recording->arena, "%s:%s", all, path) : path;
    }
    prepend(recording, "LD_PRELOAD", all);
    /* Otherwise AddressSanitizer refuses to start behind any preloaded library. */
    prepend(recording, "ASAN_OPTIONS", "verify_asan_link_order=0");
    return 0;
}

static const char *number(tl_recording *recording, uint64_t value)
{
    return value ? tl_arena_format(&recording->arena, "%" PRIu64, value) : NULL;
}

int tl_recording_open(tl_recording *recording, tally_error *err)
{
    tl_arena *arena = &recording->arena;
    for (char **pair = environ; *pair; pair++)
        TL_APPEND(arena, &recording->environment, *pair);
    int status = make_folder(recording, err);
    if (status || (status = set_preloads(recording, err)))
        return status;
    set(recording, tl_variable_name(TL_TALLY_RECORD), recording->folder);
    set(recording, tl_variable_name(TL_TALLY_HEAP), number(recording, recording->heap_one_in));
    set(recording, tl_variable_name(TL_TALLY_CPU), number(recording, recording->cpu_period));
    set(recording, tl_variable_name(TL_TALLY_CPU_TIMER), recording->cpu_timer ? "1" : NULL);
    set(recording, tl_variable_name(TL_TALLY_OUT),
        tl_arena_format(arena, "%s/%%p.json", recording->folder));
    set(recording, tl_variable_name(TL_TALLY_OUT_OWNER), NULL);
    TL_APPEND(arena, &recording->environment, NULL);
    recording->namer.arena = &recording->names;
    if (recording->heap_one_in || recording->cpu_period)
        tl_warming_start(&recording->warming, &recording->namer);
    return arena->failed ? tl_no_memory(err) : 0;
}

static void remove_file(const char *name, void *folder)
{
    unlinkat(*(int *)folder, name, 0);
}

void tl_recording_close(tl_recording *recording)
{
    int folder = recording->folder ? open(recording->folder, O_DIRECTORY | O_CLOEXEC) : -1;
    /* A process that outlives the command may add a file meanwhile. */
    for (int tries = 0; folder >= 0 && tries < 10 && rmdir(recording->folder) != 0; tries++)
        tl_directory_each(recording->folder, remove_file, &folder);
    if (folder >= 0)
        close(folder);
    TL_EACH(part, &recording->parts)
        tl_run_free(part);
    tl_warming_finish(&recording->warming);
    tl_namer_close(&recording->namer);
    tl_arena_free(&recording->names);
    tl_arena_free(&recording->arena);
}

#include "measure/exact/launch.h"

#include "core/base/file.h"
#include "core/base/format.h"
#include "core/base/variables.h"
#include "core/exact/ledger.h"
#include "core/exact/level.h"
#include "core/exact/program.h"
#include "measure/child/lib_folder.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define TRANSLATOR "tally/translator"

static bool resolve(const char *candidate, char *path)
{
    return tl_file_is_program(candidate) && realpath(candidate, path);
}

static bool find_in_lib_folder(char *path)
{
    char folder[PATH_MAX], found[PATH_MAX];
    return tl_lib_folder_find(TRANSLATOR, folder) &&
           tl_format(found, sizeof found, "%s/" TRANSLATOR, folder) < sizeof found &&
           resolve(found, path);
}

static int find_translator(tl_cpu_level level, char *path, char *why)
{
    const char *chosen = tl_variable_get(TL_TALLY_TRANSLATOR);
    if (level != TL_CPU_DEFAULT && !tl_level_fits(level, tl_machine_features()))
        tl_format(why, TL_EXACT_WHY_SIZE, TL_LEVEL_TOO_HIGH);
    else if (chosen ? resolve(chosen, path) : find_in_lib_folder(path))
        return 0;
    else if (chosen)
        tl_format(why, TL_EXACT_WHY_SIZE, "TALLY_TRANSLATOR names no executable file: %s", chosen);
    else
        tl_format(why, TL_EXACT_WHY_SIZE,
                  "the counting translator was not found; put tally on PATH, or set "
                  "TALLY_TRANSLATOR to the path of lib/tally/translator");
    return -ENOTSUP;
}

int tl_exact_available(tl_cpu_level level, char why[TL_EXACT_WHY_SIZE])
{
    char path[TL_EXACT_PATH_SIZE];
    return find_translator(level, path, why);
}

static int find_program(const char *name, char *path, char *why)
{
    tl_program_files program = {0};
    int status;
    if (strcmp(name, "/proc/self/exe") == 0) /* which is about to name the translator */
        status = realpath(name, path) ? 0 : -errno;
    else
        status = tl_file_find_program(name, path, TL_EXACT_PATH_SIZE);
    if (status == 0)
        status = tl_program_open(&program, path);
    if (status == 0)
        tl_program_close(&program);
    else if (status == -ENOTSUP)
        tl_format(why, TL_EXACT_WHY_SIZE, "%.160s %s", path, program.why);
    else
        tl_format(why, TL_EXACT_WHY_SIZE, "cannot run %.160s: %s", name, tl_strerror(-status));
    return status;
}

/* Clear of the standard streams, which the child may replace before it execs. */
static int create_file(size_t size)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < size)
        return -EFBIG; /* ftruncate would raise SIGXFSZ */
    int first = memfd_create("tally-ledger", MFD_CLOEXEC);
    if (first < 0)
        return -errno;
    int fd = ftruncate(first, (off_t)size) < 0 ? -1 : fcntl(first, F_DUPFD_CLOEXEC, 3);
    int status = fd < 0 ? -errno : fd;
    close(first);
    return status;
}

static int create_ledger(tl_exact_launch *launch, const tl_exact_options *options)
{
    size_t size = tl_ledger_size(options->profiling) + tl_appendix_size(options->profiling);
    int fd = create_file(size);
    if (fd < 0)
        return fd;
    struct stat file;
    tl_ledger *ledger = fstat(fd, &file) < 0
                            ? MAP_FAILED
                            : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (ledger == MAP_FAILED) {
        close(fd);
        return -ENOMEM;
    }
    ledger->version = TL_LEDGER_VERSION;
    ledger->level = options->level;
    ledger->profiling = options->profiling;
    ledger->inode = file.st_ino;
    ledger->running = 1;
    ledger->processes = 1;
    ledger->module_count = TL_MODULE_GENERATED + 1;
    if (options->copies && options->profiling != TL_PROFILE_NONE)
        tl_format(ledger->profile->modules[TL_MODULE_GENERATED].path,
                  sizeof ledger->profile->modules->path, "%s", options->copies);
    tl_format(ledger->path, sizeof ledger->path, "/proc/%d/fd/%d", (int)getpid(), fd);
    tl_ledger_appendix *appendix = tl_appendix_of(ledger, size);
    appendix->simulates = options->simulate;
    appendix->placement_seed = options->placement_seed;
    if (options->simulate)
        appendix->processor = *options->simulate;
    launch->fd = fd;
    launch->ledger_size = size;
    launch->ledger = ledger;
    return 0;
}

int tl_exact_prepare(tl_exact_launch *launch, const char *program, const tl_exact_options *options)
{
    char translator[TL_EXACT_PATH_SIZE], path[TL_EXACT_PATH_SIZE];
    *launch = (tl_exact_launch){.fd = -1};
    int status = find_program(program, path, launch->why);
    if (status == 0)
        status = find_translator(options->level, translator, launch->why);
    if (status < 0)
        return status;
    status = create_ledger(launch, options);
    if (status < 0) {
        tl_format(launch->why, sizeof launch->why, "cannot make shared memory for the counts: %s",
                  status == -EFBIG ? "the limit on file sizes is too low; raise `ulimit -f`"
                                   : tl_strerror(-status));
        return -ENOTSUP;
    }
    tl_format(launch->ledger->translator, sizeof launch->ledger->translator, "%s", translator);
    tl_format(launch->handover, sizeof launch->handover, TL_HANDOVER "%x,,%s", (unsigned)launch->fd,
              path);
    return 0;
}

int tl_exact_exec(const tl_exact_launch *launch, char *const argv[], char *const envp[])
{
    size_t count = 0;
    while (envp[count])
        count++;
    size_t size = (count + 2) * sizeof(char *);
    const char **variables = tl_map(size);
    if (!variables)
        return -ENOMEM;
    memcpy(variables, envp, count * sizeof(char *));
    variables[count] = launch->handover;
    if (fcntl(launch->fd, F_SETFD, 0) == 0)
        execve(launch->ledger->translator, argv, (char *const *)variables);
    int status = -errno;
    tl_unmap(variables, size);
    return status;
}

void tl_exact_release(tl_exact_launch *launch)
{
    if (!launch->ledger)
        return;
    tl_arena_free(&launch->profile_arena);
    munmap(launch->ledger, launch->ledger_size);
    close(launch->fd);
    launch->ledger = NULL;
    launch->fd = -1;
}

#include "translator/profile.h"

#include "core/symbols/copies.h"
#include "translator/model/model.h"
#include "translator/paths/costs.h"
#include "translator/process.h"
#include "translator/regions.h"
#include "translator/runtime.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>

/* For each block, the weighted runs that its call paths have handed over. */
static int64_t *block_runs;
int64_t tl_profile_weight;

bool tl_profile_start(void)
{
    if (!tl_is_profiling())
        return true;
    tl_profile_weight = tl_process.ledger->profiling == TL_PROFILE_WHOLE;
    block_runs = tl_reserve(TL_MAX_BLOCKS * sizeof *block_runs);
    return block_runs;
}

/* These change only when a package is upgraded. */
static bool is_packaged(const char *path)
{
    return tl_starts_with(path, "/lib") || tl_starts_with(path, "/nix/store/") ||
           (tl_starts_with(path, "/usr/") && !tl_starts_with(path, "/usr/local/") &&
            !tl_starts_with(path, "/usr/src/"));
}

/* Writing past ulimit -f raises SIGXFSZ, and a program that has given up new privileges may have a
 * seccomp filter that kills for writing at all. */
static bool may_copy(const tl_ledger_module *modules, unsigned index)
{
    const tl_ledger_module *module = &modules[index];
    if (!*modules[TL_MODULE_GENERATED].path || is_packaged(module->path))
        return false;
    uint64_t size = module->stamp.size, total = size;
    for (unsigned i = 0; i < index; i++)
        total += modules[i].copied;
    struct rlimit limit = {0};
    return size <= TL_LARGEST_COPY && total <= TL_ALL_COPIES &&
           tl_syscall(SYS_prctl, PR_GET_NO_NEW_PRIVS) == 0 &&
           tl_syscall(SYS_getrlimit, RLIMIT_FSIZE, &limit) == 0 && size <= limit.rlim_cur;
}

static void copy_module(tl_ledger_module *modules, unsigned index, int from)
{
    char path[sizeof modules->path] = "";
    tl_append(path, sizeof path, modules[TL_MODULE_GENERATED].path);
    tl_append(path, sizeof path, "/module-");
    tl_append_number(path, sizeof path, index, 10);
    tl_syscall(SYS_mkdir, path, 0700);
    tl_append(path, sizeof path, "/");
    tl_append(path, sizeof path, tl_base_name(modules[index].path));
    long to = tl_syscall(SYS_open, path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (to < 0)
        return;
    uint64_t done = 0, size = modules[index].stamp.size;
    while (done < size && tl_syscall(SYS_sendfile, to, from, &done, size - done) > 0)
        continue;
    tl_syscall(SYS_close, to);
    modules[index].copied = done == size ? size : 0;
}

uint16_t tl_profile_module(int fd)
{
    if (!tl_is_profiling())
        return TL_MODULE_GENERATED;
    tl_ledger_module *modules = tl_process.ledger->profile->modules;
    char path[sizeof modules->path];
    tl_path_of(fd, path, sizeof path);
    struct stat file = {0};
    tl_syscall(SYS_fstat, fd, &file);
    tl_ledger_stamp stamp = tl_ledger_stamp_of(&file);
    unsigned count = tl_process.ledger->module_count;
    for (unsigned i = 0; i < TL_MIN(count, TL_LEDGER_MODULES); i++)
        if (modules[i].ready && strcmp(modules[i].path, path) == 0 &&
            memcmp(&modules[i].stamp, &stamp, sizeof stamp) == 0)
            return (uint16_t)i;
    unsigned index = tl_process.ledger->module_count++;
    if (index >= TL_LEDGER_MODULES)
        return TL_MODULE_GENERATED;
    tl_append(modules[index].path, sizeof path, path);
    modules[index].stamp = stamp;
    modules[index].ready = true;
    if (may_copy(modules, index))
        copy_module(modules, index, fd);
    return (uint16_t)index;
}

void tl_profile_set_weight(int64_t next)
{
    if (!tl_is_weighing() || next == tl_profile_weight)
        return;
    tl_model_replay_all();
    tl_path_costs_weigh();
    tl_profile_weight = next;
}

uint64_t tl_profile_place(const tl_code_block *block, uint64_t pc)
{
    return (uint64_t)block->module << TL_PLACE_BITS | (pc - block->bias);
}

uint64_t tl_profile_place_of(uint64_t pc)
{
    const tl_region *region = tl_region_at(pc);
    return region ? (uint64_t)region->module << TL_PLACE_BITS | (pc - region->bias) : 0;
}

static void add_records(const tl_code_block *block, unsigned instructions, int64_t count)
{
    if (!count || !instructions)
        return;
    uint64_t first = atomic_fetch_add(&tl_process.ledger->record_count, instructions);
    if (first + instructions > TL_LEDGER_RECORDS)
        return;
    tl_ledger_record *records = tl_process.ledger->profile->records + first;
    const tl_mark *mark = &tl_cache.marks[block->first_mark];
    for (unsigned i = 0; i < instructions; i++) {
        while (mark->instructions != i)
            mark++;
        records[i] = (tl_ledger_record){tl_profile_place(block, mark->pc), count};
    }
}

void tl_profile_add_runs(const tl_code_block *block, unsigned instructions, int64_t runs)
{
    if (instructions == block->size.instructions)
        block_runs[block - tl_cache.blocks] += runs;
    else
        add_records(block, instructions, runs);
}

void tl_profile_flush(bool hand_in)
{
    if (!block_runs)
        return;
    tl_path_costs_flush(hand_in);
    for (size_t i = 1; hand_in && i < tl_cache.block_count; i++) {
        add_records(&tl_cache.blocks[i], tl_cache.blocks[i].size.instructions, block_runs[i]);
        block_runs[i] = 0;
    }
}

/* Reads the ledger once the program has ended. */
#include "core/base/format.h"
#include "core/base/sort.h"
#include "core/base/strings.h"
#include "core/exact/ledger.h"
#include "core/exact/program.h"
#include "measure/exact/launch.h"

#include <string.h>

static bool comes_before(const tl_exact_address *a, const tl_exact_address *b)
{
    return a->module != b->module ? a->module < b->module : a->offset < b->offset;
}

static int compare_addresses(const void *a, const void *b, TL_UNUSED const void *context)
{
    return comes_before(b, a) - comes_before(a, b);
}

static bool sort(tl_exact_address *items, size_t count)
{
    tl_arena scratch = {0};
    tl_merge_sort(&scratch, items, count, sizeof *items, compare_addresses, NULL);
    bool is_sorted = !scratch.failed;
    tl_arena_free(&scratch);
    return is_sorted;
}

static size_t merge_sorted(tl_exact_address *items, size_t count, bool keeps_zeros)
{
    size_t kept = 0;
    for (size_t i = 0; i < count;) {
        tl_exact_address sum = items[i++];
        while (i < count && !comes_before(&sum, &items[i]))
            sum.count += items[i++].count;
        if (sum.count || keeps_zeros)
            items[kept++] = sum;
    }
    return kept;
}

/* If the file is no longer the one that ran, the path becomes that of its copy. With no copy, it
 * becomes one that opens nothing, so that the code gets offsets and never another build's names. */
static void follow_replacement(tl_ledger_profile *shared, size_t index)
{
    tl_ledger_module *module = &shared->modules[index];
    struct stat file = {0};
    stat(module->path, &file);
    tl_ledger_stamp now = tl_ledger_stamp_of(&file);
    if (!module->stamp.size || memcmp(&now, &module->stamp, sizeof now) == 0)
        return;
    char path[sizeof module->path];
    if (module->copied)
        tl_format(path, sizeof path, "%s/module-%zu/%s", shared->modules[TL_MODULE_GENERATED].path,
                  index, tl_base_name(module->path));
    else
        tl_format(path, sizeof path, "%s (replaced or deleted)", module->path);
    memcpy(module->path, path, sizeof path);
    module->stamp.size = 0;
}

typedef struct {
    tl_elf elf;     /* closed, and with no segments unless the module is an ELF file */
    uint32_t first; /* processes that race to enter one path each add it; this is the earliest */
} module_file;

typedef struct {
    module_file *files;
    size_t count;
} module_map;

static void list_modules(tl_ledger_profile *shared, module_map modules, const char **paths)
{
    paths[TL_MODULE_GENERATED] = "[generated code]";
    for (size_t i = TL_MODULE_GENERATED + 1; i < modules.count; i++) {
        module_file *file = &modules.files[i];
        follow_replacement(shared, i);
        paths[i] = shared->modules[i].path;
        while (strcmp(paths[file->first], paths[i]) != 0)
            file->first++;
        if (tl_elf_open(&file->elf, paths[i]) < 0)
            file->elf.header.e_phnum = 0;
        tl_elf_close(&file->elf);
    }
}

/* The translator knows offsets in files; debuggers go by the addresses they were linked at. */
static uint64_t linked_address(const tl_elf *elf, uint64_t offset)
{
    for (const Elf64_Phdr *s = NULL; (s = tl_elf_next(elf, PT_LOAD, s));)
        if (offset - s->p_offset < s->p_filesz)
            return offset - s->p_offset + s->p_vaddr;
    return offset;
}

static tl_exact_address address_of(uint64_t place, int64_t count, module_map modules)
{
    uint64_t number = place >> TL_PLACE_BITS, offset = place - (number << TL_PLACE_BITS);
    uint32_t module = number < modules.count ? modules.files[number].first : TL_MODULE_GENERATED;
    return (tl_exact_address){linked_address(&modules.files[module].elf, offset), count, module};
}

static size_t find_address(const tl_exact_address *items, size_t count, tl_exact_address wanted)
{
    size_t low = 0;
    while (count - low > 1) {
        size_t middle = (low + count) / 2;
        *(comes_before(&wanted, &items[middle]) ? &count : &low) = middle;
    }
    return low;
}

/* Adds the simulated costs up by address, and drops addresses at which everything came to nothing.
 * Returns how many are left. */
static size_t add_costs(const tl_ledger_cost *records, size_t record_count, module_map modules,
                        tl_exact_address *items, tl_sim_costs *costs, size_t count)
{
    for (const tl_ledger_cost *record = records; record < records + record_count; record++) {
        size_t at = find_address(items, count, address_of(record->place, 0, modules));
        for (size_t i = TL_SIM_CYCLES; i < TL_SIM_COUNTS; i++)
            costs[at].value[i] += record->costs.value[i];
    }
    size_t kept = 0;
    for (size_t at = 0; at < count; at++) {
        costs[at].value[TL_EXACT_INSTRUCTIONS] = items[at].count;
        if (!tl_are_zero(costs[at].value, TL_SIM_COUNTS)) {
            items[kept] = items[at];
            costs[kept++] = costs[at];
        }
    }
    return kept;
}

static void copy_paths(const tl_ledger_path *records, size_t count, module_map map,
                       tl_exact_path *paths)
{
    for (size_t i = 0; i < count; i++) {
        const tl_ledger_path *record = &records[i];
        tl_exact_address site = address_of(record->site, 0, map);
        tl_exact_address function = address_of(record->place, 0, map);
        bool is_root = !record->distance || record->distance > i;
        paths[i] = (tl_exact_path){is_root ? TL_NO_PARENT : (int32_t)(i - record->distance),
                                   site.module,
                                   function.module,
                                   site.offset,
                                   function.offset,
                                   record->calls,
                                   record->self,
                                   record->is_jump};
    }
}

/* Returns how many stretches there are. */
static size_t copy_stretches(const tl_ledger_stretch *records, size_t record_count, module_map map,
                             const tl_exact_profile *profile, tl_exact_stretch *stretches)
{
    const tl_exact_address *items = profile->addresses;
    size_t count = 0;
    for (const tl_ledger_stretch *record = records; record < records + record_count; record++) {
        tl_exact_address first = address_of(record->place, 0, map), last = first;
        last.offset += record->last_at;
        size_t at = find_address(items, profile->address_count, first);
        at += at < profile->address_count && comes_before(&items[at], &first);
        size_t end = at;
        while (end < profile->address_count && !comes_before(&last, &items[end]))
            end++;
        if (record->path < profile->path_count && end > at)
            stretches[count++] =
                (tl_exact_stretch){record->path, (uint32_t)at, (uint32_t)end, record->runs};
    }
    return count;
}

static const char *collect_profile(tl_exact_launch *launch, bool is_simulated,
                                   tl_exact_profile *profile)
{
    tl_ledger_profile *shared = launch->ledger->profile;
    const tl_ledger_appendix *appendix = tl_appendix_of(launch->ledger, launch->ledger_size);
    size_t record_count = launch->ledger->record_count, module_count = launch->ledger->module_count;
    size_t cost_count = appendix->cost_count, count = record_count + cost_count;
    size_t path_count = appendix->path_count, all_stretches = appendix->stretch_count;
    size_t stretch_count = TL_MIN(all_stretches, TL_LEDGER_STRETCHES);
    if (record_count > TL_LEDGER_RECORDS || module_count > TL_LEDGER_MODULES ||
        cost_count > TL_LEDGER_COSTS || path_count > TL_LEDGER_PATHS)
        return "the processes ran too much different code to profile; profile fewer at a time";
    tl_arena *arena = &launch->profile_arena;
    tl_exact_address *items = tl_arena_alloc(arena, count, sizeof *items);
    tl_sim_costs *costs = is_simulated ? tl_arena_alloc(arena, count, sizeof *costs) : NULL;
    tl_exact_path *paths = tl_arena_alloc(arena, path_count, sizeof *paths);
    tl_exact_stretch *stretches = tl_arena_alloc(arena, stretch_count, sizeof *stretches);
    const char **modules = tl_arena_alloc(arena, module_count, sizeof *modules);
    module_map map = {tl_arena_alloc(arena, module_count, sizeof *map.files), module_count};
    if (arena->failed)
        return "out of memory for the profile";

    list_modules(shared, map, modules);
    for (size_t i = 0; i < record_count; i++)
        items[i] = address_of(shared->records[i].place, shared->records[i].count, map);
    for (size_t i = 0; i < cost_count; i++)
        items[record_count + i] = address_of(appendix->profile->costs[i].place, 0, map);
    if (!sort(items, count))
        return "out of memory for the profile";
    count = merge_sorted(items, count, is_simulated);
    if (is_simulated)
        count = add_costs(appendix->profile->costs, cost_count, map, items, costs, count);
    *profile = (tl_exact_profile){.modules = modules,
                                  .module_count = module_count,
                                  .addresses = items,
                                  .address_count = count,
                                  .simulated = costs,
                                  .paths = paths,
                                  .path_count = path_count,
                                  .are_paths_cut =
                                      appendix->are_paths_cut || stretch_count < all_stretches,
                                  .stretches = stretches};
    profile->stretch_count =
        copy_stretches(appendix->profile->stretches, stretch_count, map, profile, stretches);
    copy_paths(appendix->profile->paths, path_count, map, paths);
    return NULL;
}

static const char *find_fault(tl_exact_launch *launch)
{
    tl_ledger *ledger = launch->ledger;
    const tl_ledger_fault *fault = ledger->refusal.count ? &ledger->refusal : &ledger->foreign;
    if (fault->count) {
        tl_format(launch->why, sizeof launch->why, "%.*s", TL_EXACT_WHY_SIZE - 1, fault->why);
        return launch->why;
    }
    if (ledger->start == TL_START_NEVER)
        return "the translator did not start; check that it comes from this version of tally";
    if (ledger->running != 0)
        return "a process handed in no counts: it got SIGKILL, overflowed its stack, or is still "
               "running; have the command wait for its children";
    return NULL;
}

int tl_exact_collect(tl_exact_launch *launch, tl_exact_result *result)
{
    tl_ledger *ledger = launch->ledger;
    *result = (tl_exact_result){.missing = find_fault(launch),
                                .start = ledger->start == TL_START_ENTRY
                                             ? "the program's entry point"
                                             : "the first constructor, after dynamic linking",
                                .level = ledger->level,
                                .hints = ledger->hints,
                                .processes = ledger->processes};
    if (result->missing)
        return -ENODATA;
    for (size_t i = 0; i < TL_EXACT_COUNTS; i++)
        result->totals.value[i] = ledger->totals[i];
    const tl_ledger_appendix *appendix = tl_appendix_of(ledger, launch->ledger_size);
    result->is_simulated = appendix->model_version == TL_SIM_VERSION;
    result->is_sampled = appendix->is_sampled;
    for (size_t i = 0; result->is_simulated && i < TL_SIM_COUNTS; i++)
        result->simulated.value[i] = i < TL_EXACT_COUNTS ? ledger->totals[i] : appendix->totals[i];
    if (ledger->profiling != TL_PROFILE_NONE)
        result->profile_missing = collect_profile(launch, result->is_simulated, &result->profile);
    return 0;
}

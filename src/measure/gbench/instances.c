#include "measure/gbench/instances.h"

#include "core/base/strings.h"
#include "runtime/bench/body.h"
#include <math.h>
#include <string.h>

_Static_assert((int)TALLY_GBENCH_MOST_IN_RANGE >= (int)TL_MOST_IN_RANGE,
               "the header leaves room for any range");

typedef void family_source(void);

static tl_arena sources_arena;
static TL_LIST(family_source *) sources;

/* What tally_gbench_add works with, while the sources are being called. */
static struct {
    tl_instances *instances;
    const tl_gbench_settings *settings;
    tl_arena *arena;
    regex_t filter;
    bool excludes; /* the filter says what to leave out */
    int64_t families;
} opening;

void tally_gbench_add_source(void (*add_families)(void))
{
    TL_KEEP_ERRNO;
    TL_APPEND(&sources_arena, &sources, add_families);
}

void tally_gbench_misuse(const char *message)
{
    tl_error_set(tl_benchmarks_error(), EINVAL, "%s", message);
}

size_t tally_gbench_range(int64_t first, int64_t last, int64_t base, int64_t *values)
{
    return tl_range_values(first, last, base, values);
}

tally_gbench_args tally_gbench_args_of(const tally_bench *b)
{
    return (tally_gbench_args){b->benchmark->args, b->benchmark->arg_count};
}

static const char *joined(tl_arena *arena, const char *start, const char *part)
{
    if (*start && *part)
        return tl_arena_format(arena, "%s/%s", start, part);
    return *part ? part : start;
}

const char *tl_row_run_name(const tally_gbench_row *row, tl_arena *arena)
{
    const char *name = "";
    for (size_t i = 0; i < TALLY_GBENCH_NAME_PARTS; i++)
        name = joined(arena, name, row->name_parts[i]);
    return name;
}

static const char *args_part(const tally_gbench_family *family, tally_gbench_args args, size_t from)
{
    const char *part = "";
    for (size_t i = from; i < args.count; i++) {
        const char *key = i < family->arg_name_count ? family->arg_names[i] : "";
        part = joined(opening.arena, part,
                      tl_arena_format(opening.arena, "%s%s%lld", key, *key ? ":" : "",
                                      (long long)args.values[i]));
    }
    return part;
}

static const char *setting_part(const char *key, double value, int decimals)
{
    return value > 0 ? tl_arena_format(opening.arena, "%s:%.*f", key, decimals, value) : "";
}

static tally_gbench_row row_for(const tally_gbench_family *family)
{
    const tl_gbench_settings *settings = opening.settings;
    const char *wall = family->real_time ? "real_time" : "";
    tally_gbench_row row = {
        {family->name, "", setting_part("min_time", family->min_time, 3),
         setting_part("min_warmup_time", family->min_warmup_time, 3),
         setting_part("iterations", (double)family->iterations, 0),
         setting_part("repeats", family->repetitions, 0),
         joined(opening.arena, family->process_time ? "process_time" : "",
                family->manual_time ? "manual_time" : wall),
         ""},
        .aggregate = "",
        .label = "",
        .message = "",
        .unit = family->unit == TALLY_GBENCH_UNSET ? settings->unit : family->unit,
        .complexity = family->complexity,
        .family_index = opening.families,
        .repetitions = family->repetitions ? family->repetitions : (int64_t)settings->repetitions};
    row.repetitions = settings->dry_run ? 1 : TL_MAX(row.repetitions, 1);
    return row;
}

/* A number of iterations comes before a time, and then a family's own setting before a flag. */
static void set_length(tl_benchmark *benchmark, const tally_gbench_family *family)
{
    const tl_gbench_settings *settings = opening.settings;
    if (settings->dry_run) {
        benchmark->fixed_batch = 1;
        return;
    }
    benchmark->fixed_batch =
        family->iterations ? (uint64_t)family->iterations : settings->iterations;
    if (!benchmark->fixed_batch)
        benchmark->about.least_seconds =
            family->min_time > 0 ? family->min_time : settings->min_time;
    benchmark->about.warm_up_seconds =
        family->min_warmup_time > 0 ? family->min_warmup_time : settings->min_warmup_time;
}

/* Google Benchmark lets two instances share a name, and comparisons cannot. */
static void register_uniquely(tl_benchmark *benchmark)
{
    const char *name = benchmark->about.name;
    for (unsigned next = 2; tl_benchmarks_has(benchmark->about.name) && !opening.arena->failed;
         next++) {
        benchmark->about.name = tl_arena_format(opening.arena, "%s#%u", name, next);
        benchmark->about.family = NULL;
    }
    tl_benchmarks_add(benchmark);
}

/* Returns whether the filter let it in. `threads` is 0 unless the family chooses a number. */
static bool add_instance(const tally_gbench_family *family, tally_gbench_row row,
                         tally_gbench_args args, int threads)
{
    row.name_parts[TL_NAME_ARGS] = args_part(family, args, 0);
    row.name_parts[TL_NAME_THREADS] = setting_part("threads", threads, 0);
    row.threads = TL_MAX(threads, 1);
    const char *name = tl_row_run_name(&row, opening.arena);
    if ((regexec(&opening.filter, name, 0, NULL, 0) == 0) == opening.excludes)
        return false;
    if (threads > TL_MOST_THREADS)
        tl_error_set(tl_benchmarks_error(), EINVAL, "'%s' has too many threads; give up to %d",
                     name, TL_MOST_THREADS);
    TL_APPEND(opening.arena, &opening.instances->all, {name, family, row});
    row.name_parts[TL_NAME_ARGS] = args_part(family, args, 1);
    tl_benchmark benchmark = {
        .about = {.name = name,
                  .family = args.count ? tl_row_run_name(&row, opening.arena) : NULL,
                  .arg = args.count ? (double)args.values[0] : NAN,
                  .threads = (uint64_t)threads,
                  .manual_time = family->manual_time,
                  .thread_cpu_time = !family->process_time,
                  .google = true,
                  .repetitions = (uint64_t)row.repetitions},
        .args = args.values,
        .arg_count = args.count,
        .fn = family->run,
        .set_up = family->set_up,
        .tear_down = family->tear_down,
        .run_threads = family->run_threads,
        .ctx = family->ctx,
        .whole_loop = true};
    set_length(&benchmark, family);
    register_uniquely(&benchmark);
    return true;
}

void tally_gbench_add(const tally_gbench_family *family)
{
    tally_gbench_family *copy =
        opening.arena ? tl_arena_dup(opening.arena, family, 1, sizeof *family) : NULL;
    if (!copy || tl_starts_with(family->name, "DISABLED_"))
        return;
    tally_gbench_row row = row_for(copy);
    for (size_t set = 0; set < TL_MAX(copy->arg_set_count, 1); set++) {
        tally_gbench_args args = copy->arg_set_count ? copy->arg_sets[set] : (tally_gbench_args){0};
        for (size_t i = 0; i < TL_MAX(copy->thread_count, 1); i++)
            row.instance_index +=
                add_instance(copy, row, args, copy->thread_count ? copy->threads[i] : 0);
    }
    opening.families += row.instance_index > 0;
}

int tl_instances_open(tl_instances *instances, const char *filter,
                      const tl_gbench_settings *settings, tl_arena *arena, tally_error *err)
{
    const tl_registry *registry = tl_benchmarks_get();
    *instances = (tl_instances){.first_benchmark = registry->benchmarks.count};
    opening.excludes = filter[0] == '-';
    const char *pattern = !*filter || strcmp(filter, "all") == 0 ? "^" : filter + opening.excludes;
    if (tl_filter_compile(&opening.filter, pattern, "--benchmark_filter", filter, err))
        return err->code;
    opening.instances = instances;
    opening.settings = settings;
    opening.arena = arena;
    TL_EACH(source, &sources)
        (*source)();
    regfree(&opening.filter);
    memset(&opening, 0, sizeof opening);
    return arena->failed || sources_arena.failed ? tl_no_memory(err) : 0;
}

void tl_instances_close(const tl_instances *instances)
{
    tl_benchmarks_truncate(instances->first_benchmark);
}

const tl_instance *tl_instance_of(const tl_instances *instances, const tl_trial *trial)
{
    const tl_benchmark *benchmark = tl_benchmarks_find(trial->name);
    if (!benchmark || !benchmark->about.google)
        return NULL;
    size_t at = (size_t)(benchmark - tl_benchmarks_get()->benchmarks.items);
    return &instances->all.items[at - instances->first_benchmark];
}

#include "core/run/run.h"

#include "core/base/file.h"
#include "core/json/write.h"

static const tl_field part_fields[] = {
    TL_FIELD(tl_run_part, name, TL_STRING, TL_REQUIRED),
    TL_FIELD(tl_run_part, host, TL_STRING),
    TL_FIELD(tl_run_part, pid, TL_INTEGER),
    TL_FIELD(tl_run_part, totals, TL_AMOUNTS),
    TL_FIELD(tl_run_part, span_time, TL_AMOUNTS),
    TL_FIELD(tl_run_part, benchmark_time, TL_AMOUNTS),
};
static const tl_shape part_shape = TL_SHAPE(tl_run_part, part_fields);

static const tl_field run_fields[] = {
    TL_FIELD(tl_run, format, TL_STRING, TL_REQUIRED, .merge = TL_BY_CALLER),
    TL_FIELD(tl_run, version, TL_INTEGER, TL_REQUIRED, .merge = TL_BY_CALLER),
    TL_FIELD(tl_run, label, TL_STRING, .merge = TL_BY_CALLER),
    TL_FIELD(tl_run, metrics, TL_MAP, TL_ALWAYS, &tl_metric_shape, .merge = TL_BY_CALLER),
    TL_FIELD(tl_run, totals, TL_AMOUNTS),
    TL_FIELD(tl_run, benchmarks, TL_ARRAY, TL_OPTIONAL, &tl_benchmark_shape, .merge = TL_BY_CALLER),
    TL_FIELD(tl_run, growth, TL_ARRAY, TL_OPTIONAL, &tl_growth_shape, .merge = TL_BY_CALLER),
    TL_FIELD(tl_run, exact, TL_OBJECT, TL_OPTIONAL, &tl_code_shape),
    TL_FIELD(tl_run, profile, TL_EMBEDDED, TL_OPTIONAL, &tl_profile_shape),
    TL_FIELD(tl_run, stacks, TL_EMBEDDED, TL_OPTIONAL, &tl_stacks_shape, .merge = TL_BY_CALLER),
    TL_FIELD(tl_run, warnings, TL_STRINGS),
    TL_FIELD(tl_run, machine, TL_OBJECT, TL_OPTIONAL, &tl_machine_shape, .merge = TL_BY_CALLER),
    TL_FIELD(tl_run, program, TL_OBJECT, TL_OPTIONAL, &tl_program_shape, .merge = TL_BY_CALLER),
    TL_FIELD(tl_run, parts, TL_ARRAY, TL_OPTIONAL, &part_shape, .merge = TL_BY_CALLER),
};
const tl_shape tl_run_shape = TL_SHAPE(tl_run, run_fields);

void tl_run_init(tl_run *run)
{
    *run = (tl_run){.format = TL_RUN_FORMAT, .version = TL_RUN_VERSION};
    tl_shape_clear(&tl_run_shape, run);
}

void tl_run_free(tl_run *run)
{
    tl_arena_free(&run->arena);
    tl_run_init(run);
}

tl_run_metric *tl_run_metric_get(tl_run *run, const char *name)
{
    tl_run_metric *metric = TL_FIND(&run->metrics, name);
    if (!metric && (metric = tl_shape_push(&tl_metric_shape, &run->arena, &run->metrics))) {
        metric->name = tl_arena_copy(&run->arena, name);
        tl_traits traits = tl_metric_traits(name, NULL);
        tl_metric_save_traits(&run->arena, metric, &traits);
    }
    return metric;
}

tl_traits tl_run_traits(const tl_run *run, const char *metric)
{
    return tl_metric_traits(metric, TL_FIND(&run->metrics, metric));
}

const char *tl_run_unit(const tl_run *run, const char *metric)
{
    const tl_run_metric *found = TL_FIND(&run->metrics, metric);
    return found && found->unit ? found->unit : tl_metric_traits(metric, NULL).unit;
}

double tl_run_total(const tl_run *run, const char *metric)
{
    return tl_amount_of(&run->totals, metric);
}

tl_run_metric *tl_run_add_total(tl_run *run, const char *name, double value)
{
    tl_run_metric *metric = TL_FIND(&run->totals, name) ? NULL : tl_run_metric_get(run, name);
    if (metric)
        TL_APPEND(&run->arena, &run->totals, {metric->name, value});
    return metric;
}

int tl_run_save(const tl_run *run, const char *path, unsigned mode, tally_error *err)
{
    if (run->arena.failed)
        return tl_no_memory(err);
    tl_text json = {0};
    tl_json_write(&json, &tl_run_shape, run);
    int status = tl_file_save(path, &json, mode, err);
    tl_text_free(&json);
    return status;
}

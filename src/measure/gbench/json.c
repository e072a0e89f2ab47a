/* Google Benchmark's JSON: for a suite's own output, and for `tally report --format gbench`. */
#include "core/json/write.h"
#include "measure/gbench/print.h"

typedef struct json_object {
    tl_printer *printer;
    int indent; /* each member has a line, as scripts expect; but with 0, all share one */
    tl_strings keys;
} json_object;

/* Returns false for a key that the object has: a user's may be one of the format's own. */
static bool put_key(json_object *object, const char *key)
{
    if (TL_FIND(&object->keys, key))
        return false;
    tl_text *out = &object->printer->text;
    if (object->indent)
        tl_text_format(out, "%s\n%*s", object->keys.count ? "," : "{", object->indent + 2, "");
    else
        tl_text_put(out, object->keys.count ? ", " : "{");
    tl_json_string(out, key);
    tl_text_put(out, ": ");
    TL_APPEND(&object->printer->scratch, &object->keys, key);
    return true;
}

static void put_string(json_object *object, const char *key, const char *value)
{
    if (put_key(object, key))
        tl_json_string(&object->printer->text, value);
}

static void put_real(json_object *object, const char *key, double value)
{
    if (put_key(object, key))
        tl_json_number(&object->printer->text, value);
}

static void put_integer(json_object *object, const char *key, int64_t value)
{
    if (put_key(object, key))
        tl_text_format(&object->printer->text, "%lld", (long long)value);
}

static void put_boolean(json_object *object, const char *key, bool value)
{
    if (put_key(object, key))
        tl_text_put(&object->printer->text, value ? "true" : "false");
}

static void close_object(const json_object *object)
{
    tl_text_format(&object->printer->text, "%s%*s}", object->indent ? "\n" : "", object->indent,
                   "");
}

static void put_caches_and_load(json_object *context, const tally_gbench_machine *machine)
{
    tl_text *out = &context->printer->text;
    put_key(context, "caches");
    tl_text_put(out, "[");
    for (int i = 0; i < machine->cache_count; i++) {
        json_object cache = {context->printer, .indent = 6};
        tl_text_put(out, i ? ",\n      " : "\n      ");
        put_string(&cache, "type", machine->caches[i].type);
        put_integer(&cache, "level", machine->caches[i].level);
        put_integer(&cache, "size", machine->caches[i].size);
        put_integer(&cache, "num_sharing", machine->caches[i].sharing);
        close_object(&cache);
    }
    tl_text_put(out, "\n    ]");
    put_key(context, "load_avg");
    tl_text_put(out, "[");
    for (int i = 0; i < machine->load_count; i++)
        tl_text_format(out, "%s%g", i ? "," : "", machine->loads[i]);
    tl_text_put(out, "]");
}

void tl_gbench_json_context(tl_printer *printer, const tally_gbench_machine *machine,
                            const char *date, const tl_context_entries *extra)
{
    json_object context = {printer, .indent = 2};
    tl_text_put(&printer->text, "{\n  \"context\": ");
    put_string(&context, "date", date);
    put_string(&context, "host_name", machine->host);
    put_string(&context, "executable", machine->executable);
    put_integer(&context, "num_cpus", machine->cpus);
    if (machine->mhz > 0)
        put_integer(&context, "mhz_per_cpu", (int64_t)(machine->mhz + 0.5));
    put_boolean(&context, "cpu_scaling_enabled", machine->scales);
    put_caches_and_load(&context, machine);
    put_string(&context, "library_version", "tally " TL_VERSION);
    put_string(&context, "library_build_type", TALLY_OPTIMISED_ ? "release" : "debug");
    put_integer(&context, "json_schema_version", 1);
    TL_EACH(entry, extra)
        put_string(&context, entry->key, entry->value);
    close_object(&context);
    tl_text_put(&printer->text, ",\n  \"benchmarks\": [");
}

static void put_identity(json_object *object, const tally_gbench_row *row,
                         const tl_shown_row *shown)
{
    bool is_repetition = row->kind == TALLY_GBENCH_REPETITION;
    put_string(object, "name", shown->name);
    put_integer(object, "family_index", row->family_index);
    put_integer(object, "per_family_instance_index", row->instance_index);
    put_string(object, "run_name", shown->run_name);
    put_string(object, "run_type", is_repetition ? "iteration" : "aggregate");
    put_integer(object, "repetitions", row->repetitions);
    if (is_repetition)
        put_integer(object, "repetition_index", row->repetition_index);
    put_integer(object, "threads", row->threads);
    if (!is_repetition) {
        put_string(object, "aggregate_name", row->aggregate);
        put_string(object, "aggregate_unit", row->is_percentage ? "percentage" : "time");
    }
}

static void put_times(json_object *object, const tally_gbench_row *row, const tl_shown_row *shown)
{
    if (row->kind == TALLY_GBENCH_RMS) {
        put_real(object, "rms", shown->cpu_time);
        return;
    }
    if (row->kind == TALLY_GBENCH_BIG_O) {
        put_real(object, "cpu_coefficient", shown->cpu_time);
        put_real(object, "real_coefficient", shown->real_time);
        put_string(object, "big_o", shown->order);
    } else {
        put_real(object, "iterations", shown->iterations);
        put_real(object, "real_time", shown->real_time);
        put_real(object, "cpu_time", shown->cpu_time);
    }
    put_string(object, "time_unit", shown->unit);
    if (shown->mark)
        put_boolean(object, shown->mark, true);
}

void tl_gbench_json_row(tl_printer *printer, const tally_gbench_row *row, tl_shown_row shown,
                        bool is_first)
{
    json_object object = {printer, .indent = shown.takes_one_line ? 0 : 4};
    tl_text_format(&printer->text, "%s\n%*s", is_first ? "" : ",", TL_MAX(object.indent, 2), "");
    put_identity(&object, row, &shown);
    if (row->outcome != TALLY_GBENCH_RAN) {
        bool failed = row->outcome == TALLY_GBENCH_FAILED;
        put_boolean(&object, failed ? "error_occurred" : "skipped", true);
        put_string(&object, failed ? "error_message" : "skip_message", row->message);
    }
    put_times(&object, row, &shown);
    for (size_t i = 0; i < row->counter_count; i++)
        put_real(&object, row->counters[i].name, row->counters[i].value);
    if (row->has_memory) {
        put_real(&object, "allocs_per_iter", row->allocs_per_iteration);
        put_integer(&object, "max_bytes_used", row->memory.max_bytes);
        if (row->memory.total_bytes != INT64_MAX)
            put_integer(&object, "total_allocated_bytes", row->memory.total_bytes);
        if (row->memory.net_growth != INT64_MAX)
            put_integer(&object, "net_heap_growth", row->memory.net_growth);
    }
    if (*row->label)
        put_string(&object, "label", row->label);
    close_object(&object);
}

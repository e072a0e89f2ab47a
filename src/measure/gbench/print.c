/* JSON and CSV. */
#include "measure/gbench/print.h"

#include "core/json/write.h"
#include <string.h>
#include <time.h>

const char *tl_row_name(const tally_gbench_row *row, tl_arena *arena)
{
    const char *name = tl_row_run_name(row, arena);
    return row->kind == TALLY_GBENCH_REPETITION
               ? name
               : tl_arena_format(arena, "%s_%s", name, row->aggregate);
}

double tl_row_time(const tally_gbench_row *row, double seconds)
{
    if (row->kind == TALLY_GBENCH_AGGREGATE && row->is_percentage)
        return seconds;
    return seconds * tl_units_in_a_second(row->unit) / (double)TL_MAX(row->iterations, 1);
}

/* A JSON object with one member to a line, as scripts that search it by line expect. */
typedef struct json_object {
    tl_printer *printer;
    size_t indent;
    tl_strings keys;
} json_object;

/* Returns false for a key that the object has: a user's may be one of the format's own. */
static bool put_key(json_object *object, const char *key)
{
    if (TL_FIND(&object->keys, key))
        return false;
    tl_text *out = &object->printer->text;
    tl_text_put(out, object->keys.count ? ",\n" : "{\n");
    tl_text_repeat(out, ' ', object->indent + 2);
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
    tl_text_format(&object->printer->text, "\n%*s}", (int)object->indent, "");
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

static void put_json_context(tl_printer *printer, const char *date, const tl_context_entries *extra)
{
    const tally_gbench_machine *machine = tally_gbench_this_machine();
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

static void put_identity(json_object *object, const tally_gbench_row *row)
{
    bool is_repetition = row->kind == TALLY_GBENCH_REPETITION;
    put_string(object, "name", tl_row_name(row, &object->printer->scratch));
    put_integer(object, "family_index", row->family_index);
    put_integer(object, "per_family_instance_index", row->instance_index);
    put_string(object, "run_name", tl_row_run_name(row, &object->printer->scratch));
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

static void put_times(json_object *object, const tally_gbench_row *row)
{
    double real = tl_row_time(row, row->real_seconds), cpu = tl_row_time(row, row->cpu_seconds);
    if (row->kind == TALLY_GBENCH_RMS) {
        put_real(object, "rms", cpu);
        return;
    }
    if (row->kind == TALLY_GBENCH_BIG_O) {
        put_real(object, "cpu_coefficient", cpu);
        put_real(object, "real_coefficient", real);
        put_string(object, "big_o", tl_complexity_name(row->complexity));
    } else {
        put_integer(object, "iterations", row->iterations);
        put_real(object, "real_time", real);
        put_real(object, "cpu_time", cpu);
    }
    put_string(object, "time_unit", tl_gbench_units[row->unit]);
}

static void put_json_row(tl_printer *printer, const tally_gbench_row *row, bool is_first)
{
    json_object object = {printer, .indent = 4};
    tl_text_put(&printer->text, is_first ? "\n    " : ",\n    ");
    put_identity(&object, row);
    if (row->outcome != TALLY_GBENCH_RAN) {
        bool failed = row->outcome == TALLY_GBENCH_FAILED;
        put_boolean(&object, failed ? "error_occurred" : "skipped", true);
        put_string(&object, failed ? "error_message" : "skip_message", row->message);
    }
    put_times(&object, row);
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

static void put_quoted(tl_text *out, const char *text)
{
    tl_text_put(out, "\"");
    for (; *text; text++)
        tl_text_repeat(out, *text, *text == '"' ? 2 : 1);
    tl_text_put(out, "\"");
}

static void put_csv_counter(tl_text *out, const tally_gbench_row *row, const char *name)
{
    tl_text_put(out, ",");
    for (size_t i = 0; i < row->counter_count; i++)
        if (strcmp(row->counters[i].name, name) == 0)
            tl_text_format(out, "%g", row->counters[i].value);
}

static void put_csv_row(tl_printer *printer, const tally_gbench_row *row,
                        const tl_strings *counters)
{
    tl_text *out = &printer->text;
    put_quoted(out, tl_row_name(row, &printer->scratch));
    if (row->outcome != TALLY_GBENCH_RAN) {
        tl_text_put(out, row->outcome == TALLY_GBENCH_FAILED ? ",,,,,,,,true," : ",,,,,,,,false,");
        put_quoted(out, row->message);
    } else {
        const char *unit = row->is_percentage ? "" : tl_gbench_units[row->unit];
        tl_text_put(out, ",");
        if (row->iterations)
            tl_text_format(out, "%lld", (long long)row->iterations);
        tl_text_format(out, ",%g,%g,%s", tl_row_time(row, row->real_seconds),
                       tl_row_time(row, row->cpu_seconds),
                       row->kind == TALLY_GBENCH_BIG_O ? tl_complexity_name(row->complexity)
                                                       : unit);
        put_csv_counter(out, row, "bytes_per_second");
        put_csv_counter(out, row, "items_per_second");
        tl_text_put(out, ",");
        if (*row->label)
            put_quoted(out, row->label);
        tl_text_put(out, ",,");
    }
    TL_EACH(name, counters)
        put_csv_counter(out, row, *name);
    tl_text_put(out, "\n");
}

static void put_csv(tl_printer *printer, const tally_gbench_row *rows, size_t count)
{
    tl_strings counters = {0};
    tl_text_put(&printer->text, "name,iterations,real_time,cpu_time,time_unit,bytes_per_second,"
                                "items_per_second,label,error_occurred,error_message");
    for (size_t row = 0; row < count; row++) {
        for (size_t i = 0; i < rows[row].counter_count; i++) {
            const char *name = rows[row].counters[i].name;
            if (TL_FIND(&counters, name) || strcmp(name, "bytes_per_second") == 0 ||
                strcmp(name, "items_per_second") == 0)
                continue;
            TL_APPEND(&printer->scratch, &counters, name);
            tl_text_put(&printer->text, ",");
            put_quoted(&printer->text, name);
        }
    }
    tl_text_put(&printer->text, "\n");
    for (size_t i = 0; i < count; i++)
        put_csv_row(printer, &rows[i], &counters);
}

static void put_context(tl_printer *printer, bool as_json)
{
    char date[32] = "";
    struct tm now;
    if (gmtime_r(&(time_t){time(NULL)}, &now))
        strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%S+00:00", &now);
    tl_gbench_settings settings = tl_gbench_settings_get(&printer->scratch);
    (as_json ? put_json_context : tl_console_context)(printer, date, &settings.context);
}

void tl_gbench_print(tl_printer *printer, const tally_gbench_style *style, int piece,
                     const tally_gbench_row *rows, size_t count)
{
    bool as_json = style->format == TALLY_GBENCH_JSON;
    if (piece == TALLY_GBENCH_PRINT_CONTEXT)
        put_context(printer, as_json);
    else if (piece == TALLY_GBENCH_PRINT_END)
        tl_text_put(&printer->text, as_json ? "\n  ]\n}\n" : "");
    else if (style->format == TALLY_GBENCH_CONSOLE)
        tl_console_rows(printer, style, piece, rows, count);
    else if (style->format == TALLY_GBENCH_CSV)
        put_csv(printer, rows, count);
    else
        for (size_t i = 0; i < count; i++)
            put_json_row(printer, &rows[i], !i && !style->earlier_rows);
}

const char *tally_gbench_print(const tally_gbench_style *style, int piece,
                               const tally_gbench_row *rows, size_t count)
{
    TL_KEEP_ERRNO;
    static tl_printer printer;
    tl_text_truncate(&printer.text, 0);
    tl_arena_reuse(&printer.scratch);
    tl_gbench_print(&printer, style, piece, rows, count);
    return tl_text_string(&printer.text);
}

#include "command/history/note.h"

#include "core/base/strings.h"
#include "core/json/fill.h"
#include "core/json/write.h"

static const tl_field condition_fields[] = {
    TL_FIELD(tl_conditions, compiler, TL_STRING), TL_FIELD(tl_conditions, libc, TL_STRING),
    TL_FIELD(tl_conditions, arch, TL_STRING),     TL_FIELD(tl_conditions, cpu_level, TL_STRING),
    TL_FIELD(tl_conditions, build, TL_STRING),    TL_FIELD(tl_conditions, kept, TL_STRING),
    TL_FIELD(tl_conditions, model, TL_STRING),    TL_FIELD(tl_conditions, cpu, TL_STRING),
};
static const tl_shape conditions_shape = TL_SHAPE(tl_conditions, condition_fields);

static const tl_field benchmark_fields[] = {
    TL_FIELD(tl_note_benchmark, name, TL_STRING, TL_REQUIRED),
    TL_FIELD(tl_note_benchmark, values, TL_NUMBERS, TL_REQUIRED),
    TL_FIELD(tl_note_benchmark, steps, TL_INTEGER),
    TL_FIELD(tl_note_benchmark, varying, TL_STRINGS),
};
static const tl_shape benchmark_shape = TL_SHAPE(tl_note_benchmark, benchmark_fields);

static const tl_field cause_fields[] = {
    TL_FIELD(tl_cause, name, TL_STRING, TL_REQUIRED),
    TL_FIELD(tl_cause, file, TL_STRING),
    TL_FIELD(tl_cause, line, TL_INTEGER),
    TL_FIELD(tl_cause, text, TL_STRING, TL_REQUIRED),
};
const tl_shape tl_note_cause_shape = TL_SHAPE(tl_cause, cause_fields);

static const tl_field change_fields[] = {
    TL_FIELD(tl_note_change, name, TL_STRING, TL_REQUIRED),
    TL_FIELD(tl_note_change, metric, TL_STRING, TL_REQUIRED),
    TL_FIELD(tl_note_change, old, TL_NUMBER, TL_REQUIRED),
    TL_FIELD(tl_note_change, new, TL_NUMBER, TL_REQUIRED),
    TL_FIELD(tl_note_change, cleared_by, TL_STRING),
    TL_FIELD(tl_note_change, causes, TL_ARRAY, TL_OPTIONAL, &tl_note_cause_shape),
};
static const tl_shape change_shape = TL_SHAPE(tl_note_change, change_fields);

static const tl_field record_fields[] = {
    TL_FIELD(tl_note_record, format, TL_STRING, TL_REQUIRED),
    TL_FIELD(tl_note_record, version, TL_INTEGER, TL_REQUIRED),
    TL_FIELD(tl_note_record, date, TL_STRING),
    TL_FIELD(tl_note_record, program, TL_STRING, TL_REQUIRED),
    TL_FIELD(tl_note_record, label, TL_STRING),
    TL_FIELD(tl_note_record, conditions, TL_EMBEDDED, TL_OPTIONAL, &conditions_shape),
    TL_FIELD(tl_note_record, filter, TL_STRING),
    TL_FIELD(tl_note_record, metrics, TL_STRINGS),
    TL_FIELD(tl_note_record, varying, TL_STRINGS),
    TL_FIELD(tl_note_record, defined, TL_MAP, TL_OPTIONAL, &tl_metric_shape),
    TL_FIELD(tl_note_record, benchmarks, TL_ARRAY, TL_OPTIONAL, &benchmark_shape),
    TL_FIELD(tl_note_record, failure, TL_STRING),
    TL_FIELD(tl_note_record, base, TL_STRING),
    TL_FIELD(tl_note_record, interleaved, TL_BOOLEAN),
    TL_FIELD(tl_note_record, compared, TL_STRINGS),
    TL_FIELD(tl_note_record, changes, TL_ARRAY, TL_OPTIONAL, &change_shape),
};
static const tl_shape record_shape = TL_SHAPE(tl_note_record, record_fields);

static bool is_consistent(const tl_note_record *record)
{
    TL_EACH(benchmark, &record->benchmarks)
        if (benchmark->values.count != record->metrics.count)
            return false;
    return record->version && record->metrics.count <= TL_MOST_NOTE_METRICS &&
           strcmp(record->format, TL_NOTE_FORMAT) == 0;
}

static const char *read_record(tl_filler *filler, tl_arena *arena, const char *line,
                               tl_note_records *records)
{
    tl_note_record record = {0};
    tl_scanner scanner = tl_scan_start(line);
    if (!*scanner.at)
        return NULL; /* git leaves an empty line before each addition */
    int status = tl_fill(filler, "", &scanner, &record_shape, &record, arena, NULL);
    tl_text_free(&scanner.string);
    if (record.version > TL_NOTE_VERSION)
        return "its note is from a later tally; upgrade to read it";
    if (status || *scanner.at || !is_consistent(&record))
        return "its note is damaged";
    TL_APPEND(arena, records, record);
    return NULL;
}

const char *tl_note_read(tl_arena *arena, const char *note, tl_note_records *records)
{
    tl_filler filler = {0};
    tl_text line = {0};
    const char *trouble = NULL;
    for (size_t length; *note; note += length + (note[length] == '\n')) {
        length = strcspn(note, "\n");
        const char *why = "its note is damaged";
        if (length <= TL_LONGEST_RECORD) {
            tl_text_truncate(&line, 0);
            tl_text_add(&line, note, length);
            why = read_record(&filler, arena, tl_text_string(&line), records);
        }
        trouble = why ? why : trouble;
    }
    arena->failed |= line.failed;
    tl_text_free(&line);
    tl_filler_free(&filler);
    return trouble;
}

void tl_note_write(tl_text *note, const tl_note_record *record)
{
    tl_text json = {0};
    tl_json_write(&json, &record_shape, record);
    bool in_string = false, escaped = false;
    for (const char *c = tl_text_string(&json); *c; c++) {
        if (in_string || (*c != ' ' && *c != '\n'))
            tl_text_add(note, c, 1);
        in_string ^= *c == '"' && !escaped;
        escaped = *c == '\\' && !escaped;
    }
    tl_text_put(note, "\n");
    note->failed |= json.failed;
    tl_text_free(&json);
}

unsigned tl_conditions_compare(const tl_conditions *old, const tl_conditions *new, tl_text *words)
{
    enum { EVERYTHING = TL_BREAKS_TIMES | TL_BREAKS_SIMULATED | TL_BREAKS_COUNTS };
    const struct {
        const char *what, *old, *new;
        unsigned reach;
        bool is_checksum;
    } aspects[] = {
        {"the compiler", old->compiler, new->compiler, EVERYTHING, false},
        {"libc", old->libc, new->libc, EVERYTHING, false},
        {"the architecture", old->arch, new->arch, EVERYTHING, false},
        {"the CPU level", old->cpu_level, new->cpu_level, EVERYTHING, false},
        {"the --build command", old->build, new->build, EVERYTHING, true},
        {"the --keep files", old->kept, new->kept, EVERYTHING, true},
        {"the simulated processor's model", old->model, new->model, TL_BREAKS_SIMULATED, false},
        {"the processor", old->cpu, new->cpu, TL_BREAKS_TIMES, false},
    };
    unsigned reach = TL_BREAKS_NOTHING;
    for (size_t i = 0; i < TL_COUNT(aspects); i++) {
        if (!tl_known_to_differ(aspects[i].old, aspects[i].new))
            continue;
        if (words)
            tl_text_format(words, "%s%s changed", reach ? "; " : "", aspects[i].what);
        if (words && !aspects[i].is_checksum)
            tl_text_format(words, " from %s to %s", aspects[i].old, aspects[i].new);
        reach |= aspects[i].reach;
    }
    return reach;
}

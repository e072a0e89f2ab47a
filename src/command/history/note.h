/* What is stored about a commit, in its git note. docs/history.md describes the format.
 *
 * Each line of a note is a record: a JSON object that stands by itself. Writers only add lines, and
 * their order means nothing, so two copies of a note merge into the set of their lines. */
#ifndef TL_COMMAND_HISTORY_NOTE_H
#define TL_COMMAND_HISTORY_NOTE_H

#include "core/base/text.h"
#include "core/run/comparison.h"

#define TL_NOTE_FORMAT "tally-note"
enum { TL_NOTE_VERSION = 1 };

/* A record past either limit is taken to be damaged. */
enum { TL_LONGEST_RECORD = 4 << 20, TL_MOST_NOTE_METRICS = 256 };

/* What figures depend on, apart from the commit. Each is NULL where it is not known. */
typedef struct tl_conditions {
    const char *compiler, *libc, *arch, *cpu_level;
    const char *build, *kept; /* checksums of the --build command, and of the --keep files */
    const char *model;        /* of the simulated processor */
    const char *cpu;
} tl_conditions;

typedef struct tl_note_benchmark {
    const char *name;
    tl_reals values;    /* one for each of the record's metrics; NaN where it is missing */
    uint64_t steps;     /* that they were counted over */
    tl_strings varying; /* metrics that did not repeat here, though they did in other benchmarks */
} tl_note_benchmark;

typedef TL_LIST(tl_cause) tl_note_causes;

/* A row of a comparison that was worse or better. */
typedef struct tl_note_change {
    const char *name, *metric;
    double old, new;
    const char *cleared_by;
    tl_note_causes causes; /* only their names, files, lines and texts are stored */
} tl_note_change;

/* A record has `benchmarks`, or a `failure`, or a `base`. */
typedef struct tl_note_record {
    const char *format;
    uint64_t version;
    const char *date, *program, *label;
    tl_conditions conditions;

    /* The commit's figures. */
    const char *filter;
    tl_strings metrics;
    tl_strings varying;             /* those that repeated in no benchmark */
    TL_LIST(tl_run_metric) defined; /* the traits of those that the program defines itself */
    TL_LIST(tl_note_benchmark) benchmarks;

    /* Why it has none. */
    const char *failure;

    /* What a comparison with an earlier commit found. */
    const char *base;
    bool interleaved;
    tl_strings compared; /* the benchmarks that it looked at */
    TL_LIST(tl_note_change) changes;
} tl_note_record;

typedef TL_LIST(tl_note_record) tl_note_records;

extern const tl_shape tl_note_cause_shape;

/* Appends the records of a note. Returns NULL, or why some line could not be read. */
const char *tl_note_read(tl_arena *arena, const char *note, tl_note_records *records);

/* Appends a record as one line. */
void tl_note_write(tl_text *note, const tl_note_record *record);

/* A record that has no contents yet, with the date, the program and the label of `run`. */
tl_note_record tl_note_record_for(const tl_run *run);

/* The conditions that a run knows of, which leaves out `build` and `kept`. */
tl_conditions tl_conditions_of(const tl_run *run);

/* The figures of a run. It points into the run. */
tl_note_record tl_note_figures(tl_arena *arena, const tl_run *run);

/* What `comparison` found between the commit `base` and the one that `run` measured. */
tl_note_record tl_note_comparison(tl_arena *arena, const tl_comparison *comparison,
                                  const tl_run *run, const char *base);

/* Which figures a change of conditions parts from the earlier ones. */
typedef enum tl_break_reach {
    TL_BREAKS_NOTHING = 0,
    TL_BREAKS_TIMES = 1 << 0, /* and whatever else varies */
    TL_BREAKS_SIMULATED = 1 << 1,
    TL_BREAKS_COUNTS = 1 << 2,
} tl_break_reach;

/* Returns a set of those. Unless `words` is NULL, it says there what changed. */
unsigned tl_conditions_compare(const tl_conditions *old, const tl_conditions *new, tl_text *words);

#endif

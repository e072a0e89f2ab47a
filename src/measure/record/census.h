/* Checks the processes that were recorded against those that were started.
 *
 * A process that cannot load our libraries leaves nothing, so the evidence comes from elsewhere:
 * from its parent, which notes the programs that it starts, and from the kernel, which gives that
 * parent the pid and the CPU time of each child that has ended. */
#ifndef TL_MEASURE_RECORD_CENSUS_H
#define TL_MEASURE_RECORD_CENSUS_H

#include "core/base/index.h"
#include "core/run/run.h"
#include "measure/record/journals.h"

/* One thing that happened to a pid. */
typedef struct tl_census_event {
    uint64_t pid, time;
    enum { TL_PROGRAM_STARTED, TL_JOURNAL_BEGUN, TL_PROCESS_REAPED } kind;
    /* Of a start. */
    const char *path;
    tl_obstacle obstacle;
    bool failed;
    /* Of a journal. */
    bool forked, preloaded, has_run;
    uint64_t exited;
    /* Of a reaping. */
    uint64_t cpu_time, parent;
    bool signalled;
} tl_census_event;

/* Programs that were not recorded, for one reason. */
typedef struct tl_census_gap {
    const char *why;
    uint64_t count, cpu_time;
} tl_census_gap;

/* What the events of some processes come to. */
typedef struct tl_census_gaps {
    tl_index by_program;
    TL_LIST(tl_census_gap) programs; /* `why` is NULL for those with no known reason to escape */
    tl_census_gap nameless;
    uint64_t outliving, unreaped, reaped_by_root;
} tl_census_gaps;

/* Start from {.arena = arena}, with the command's figures filled in. Times are in ns. */
typedef struct tl_census {
    tl_arena *arena;
    uint64_t root, ended;              /* the command's pid, and when it ended */
    uint64_t cpu_time, childrens_time; /* by the kernel: all of it, and its children's part */
    TL_LIST(tl_census_event) events;
    bool has_namespaces;
    const char *forbidden_call; /* one that we need, and some process's seccomp filter forbids */
    tl_index texts;
    tl_census_gaps settled; /* of the processes whose events have been dropped */
    bool is_running;        /* the command has yet to end, and `ended` is the present */
} tl_census;

/* Takes in a set of journals. Call it before asking anything of the census, and again after adding
 * to it in any other way. */
void tl_census_take(tl_census *census, const tl_journal_set *set);

/* These take in one note, from the journal of `parent`. */
void tl_census_add_start(tl_census *census, const tl_start_entry *start);
void tl_census_add_end(tl_census *census, const tl_end_entry *end, uint64_t parent);

/* Takes in all that another census knows, and shares its text. */
void tl_census_inherit(tl_census *census, const tl_census *earlier);

/* Sums up the events of the processes that are over, and drops them. `remaining` has the pids that
 * still have a journal, as numbers. */
void tl_census_settle(tl_census *census, const tl_index *remaining);

/* The latest journal that this pid had begun by `time`, or NULL. */
const tl_census_event *tl_census_journal(const tl_census *census, uint64_t pid, uint64_t time);

/* When the program that began a journal was last alive, or soon after; 0 if that is unknown. */
uint64_t tl_census_end_of(const tl_census *census, const tl_journal_head *head);

/* Whether a journal of any kind was begun by exec in a process that was recorded already. */
bool tl_census_is_sequel(const tl_census *census, const tl_journal_head *head);

/* Warns of processes that outlived the command. With `preloaded`, also of those other than the
 * command's own first program that were started and not recorded. */
void tl_census_warn(const tl_census *census, bool preloaded, tl_run *run);

#endif

/* Absolute limits: checking a run against them, and writing them from one. */
#ifndef TL_COMMAND_COMPARE_BUDGETS_H
#define TL_COMMAND_COMPARE_BUDGETS_H

#include "command/compare/rules.h"
#include "command/compare/subject.h"
#include "core/base/text.h"

/* One limit, against one thing that it names. */
typedef struct tl_finding {
    const tl_rule *rule; /* NULL for a benchmark that failed */
    const char *name;    /* the rule's pattern, if that names nothing */
    tl_measure measure;
    const char *fault; /* NULL if the limit is kept */
} tl_finding;

typedef TL_LIST(tl_finding) tl_findings;

/* Fails only where a rule itself is at fault. `path` is for the message. */
int tl_budgets_check(tl_arena *arena, const tl_subjects *subjects, const char *path,
                     const tl_rules *rules, tl_findings *findings, tally_error *err);

/* Limits that the run keeps, with some room. Returns how many. */
size_t tl_budgets_write(tl_text *out, const tl_subjects *subjects);

#endif

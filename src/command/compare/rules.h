/* The rules of a budgets file, and the flags that stand for some. */
#ifndef TL_COMMAND_COMPARE_RULES_H
#define TL_COMMAND_COMPARE_RULES_H

#include "core/base/error.h"
#include "core/base/memory.h"
#include <stdint.h>

/* An amount as people type it: "2 ms", "1.5KiB", "10,000", "3%". */
typedef struct tl_quantity {
    double value;     /* in the unit below; a percentage as a fraction */
    const char *unit; /* "ns", "bytes", "ratio" for a percentage, or NULL if it had none */
} tl_quantity;

int tl_quantity_parse(const char *text, tl_quantity *quantity, tally_error *err);

/* A margin: "3" and "3%" are both 0.03. */
int tl_percentage_parse(const char *text, double *fraction, tally_error *err);

typedef enum tl_rule_kind {
    TL_AT_MOST,
    TL_UNDER,
    TL_AT_LEAST,
    TL_OVER,
    TL_EQUAL,
    TL_MARGIN, /* this and the rest are for comparisons */
    TL_IGNORE, /* this and the rest take no amount */
    TL_HIGHER_IS_BETTER,
    TL_LOWER_IS_BETTER,
} tl_rule_kind;

typedef struct tl_rule {
    const char *pattern;
    const char *metric; /* NULL for every one */
    tl_rule_kind kind;
    tl_quantity amount;
    size_t line; /* 0 if it came from a flag */
    const char *text;
} tl_rule;

typedef TL_LIST(tl_rule) tl_rules;

/* Appends the rules in `text` to `rules`. `path` is for messages. */
int tl_rules_parse(tl_arena *arena, const char *path, const char *text, tl_rules *rules,
                   tally_error *err);

/* Patterns are the shell's, in any letter case; `*` also matches a slash. In a comparison,
 * `p99` also covers `latency.p99`. */
bool tl_rule_names(const tl_rule *rule, const char *name);
bool tl_rule_covers(const tl_rule *rule, const char *metric);

static inline bool tl_rule_is_limit(const tl_rule *rule)
{
    return rule->kind < TL_MARGIN;
}

/* Whether it gives a particular metric a margin, which makes that a gate. */
static inline bool tl_rule_is_gate(const tl_rule *rule)
{
    return rule->kind == TL_MARGIN && rule->metric;
}

#endif

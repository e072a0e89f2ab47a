/* What one function did to change a cost: where, by calling what, and of which kind. */
#include "command/compare/attribution.h"
#include "core/base/strings.h"
#include "core/view/units.h"
#include <math.h>

/* Ordinary code takes under a cycle for each instruction. Far more means that they wait. */
#define CYCLES_IN_WAITING 1.5

/* A locked instruction costs at least this many cycles. */
#define CYCLES_IN_ATOMIC 10

/* A second callee is named if its change is this much of the first's. */
#define LEAST_SECOND_SHARE 0.4

/* A smaller change in the number of calls is not put into words. */
#define LEAST_CHANGE_IN_CALLS 0.01

typedef struct described {
    tl_arena *arena;
    const tl_blame *blame;
    const tl_own_function *function;
    double direction; /* 1 for a rise, and -1 for a fall */
    bool allocates;   /* the cause is an allocation site */
} described;

/* Calls that replace one another are weighed together against the function's own code. */
static const tl_code_part *main_part(const described *d)
{
    const tl_code_part *own = NULL, *call = NULL;
    double in_calls = 0;
    TL_EACH(index, &d->function->parts) {
        const tl_code_part *part = &d->blame->parts.items[*index];
        own = part->callee ? own : part;
        in_calls += part->callee ? part->change * d->direction : 0;
        if (part->callee && part->change * d->direction > (call ? call->change * d->direction : 0))
            call = part;
    }
    return call && (!own || in_calls > own->change * d->direction) ? call : own;
}

/* As in "spends more". */
static const char *spends(const described *d)
{
    return tl_arena_format(d->arena, "%s %s", d->allocates ? "allocates" : "spends",
                           d->direction > 0 ? "more" : "less");
}

/* The figures are the whole function's, so the reader must not take them for one callee's alone. */
static const char *second_callee(const described *d, const tl_code_part *first)
{
    const tl_code_part *second = NULL;
    TL_EACH(index, &d->function->parts) {
        const tl_code_part *part = &d->blame->parts.items[*index];
        double least = second ? second->change : first->change * LEAST_SECOND_SHARE;
        if (part->callee && strcmp(part->callee, first->callee) != 0 &&
            part->change * d->direction > least * d->direction)
            second = part;
    }
    return second ? tl_arena_format(d->arena, ", and %s in %s", spends(d), second->callee) : "";
}

/* The line of the part that changed most. One that is gone is given as the old side had it. */
static void locate(const described *d, const tl_code_part *part, tl_cause *cause)
{
    const tl_tree_function *const *sides = d->function->sides;
    const tl_tree_function *latest = sides[TL_NEW] ? sides[TL_NEW] : sides[TL_OLD], *side = latest;
    if (!side)
        return;
    tl_line_pairs pairs = {0};
    if (part)
        pairs = tl_part_lines(d->blame, part);
    double greatest = 0;
    cause->line = side->line;
    TL_EACH(pair, &pairs) {
        const tl_line_cost *line = pair->new ? pair->new : pair->old;
        double change = (pair->new ? pair->new->total : 0) - (pair->old ? pair->old->total : 0);
        if (line && line->line && change * d->direction > greatest) {
            greatest = change * d->direction;
            cause->line = line->line;
            side = sides[TL_OLD] && !pair->new ? sides[TL_OLD] : latest;
        }
    }
    cause->file = tl_arena_copy(d->arena, side->file);
    cause->line = cause->file ? cause->line : 0;
    cause->line_is_old = cause->line && side != sides[TL_NEW];
}

/* These do a large block with one repeated instruction, which takes long but waits for nothing. */
static bool moves_blocks(const char *callee)
{
    static const char *const names[] = {"memset", "memcpy", "memmove", "mempcpy", NULL};
    return callee && tl_is_one_of(callee, names);
}

static const char *kind_of_cost(const described *d, const char *metric, const char *callee)
{
    const double *by = d->function->change.by;
    if (strcmp(metric, TL_METRIC_SYSCALLS) == 0)
        return "system calls";
    if (!d->blame->is_simulated)
        return strcmp(metric, TL_METRIC_INSTRUCTIONS) == 0 ? "work" : NULL;
    size_t greatest = TL_OF_COMPUTE;
    for (size_t kind = TL_OF_MEMORY; kind <= TL_OF_KERNEL; kind++)
        greatest = by[kind] * d->direction > by[greatest] * d->direction ? kind : greatest;
    double cycles = by[greatest] * d->direction;
    if (strcmp(metric, TL_METRIC_INSTRUCTIONS) == 0 && (greatest != TL_OF_KERNEL || cycles <= 0))
        return "work";
    if (greatest == TL_OF_KERNEL)
        return by[TL_OF_SYSCALLS] * d->direction >= cycles / 2 ? "system calls" : "page faults";
    if (greatest != TL_OF_COMPUTE)
        return greatest == TL_OF_MEMORY ? "memory" : "branches";
    if (by[TL_OF_ATOMICS] * d->direction * CYCLES_IN_ATOMIC > cycles / 2)
        return "atomics";
    if (moves_blocks(callee))
        return "work";
    return cycles > CYCLES_IN_WAITING * by[TL_OF_INSTRUCTIONS] * d->direction ? "latency" : "work";
}

static const char *with_place(tl_arena *arena, const tl_cause *cause)
{
    if (!cause->line)
        return cause->name;
    return tl_arena_format(arena, "%s (%s%s:%llu)", cause->name, cause->line_is_old ? "was " : "",
                           tl_base_name(cause->file), (unsigned long long)cause->line);
}

/* For a function that only one side runs, its costliest call, as "main (shop.c:9)". */
static const char *main_call(const described *d)
{
    const tl_code_part *chief = NULL;
    TL_EACH(index, &d->function->callers) {
        const tl_code_part *call = &d->blame->parts.items[*index];
        if (!chief ||
            call->costs[TL_OLD] + call->costs[TL_NEW] > chief->costs[TL_OLD] + chief->costs[TL_NEW])
            chief = call;
    }
    if (!chief)
        return NULL;
    described caller = *d;
    caller.function = &d->blame->functions.items[chief->owner];
    tl_cause call = {.name = tl_arena_copy(d->arena, caller.function->name)};
    locate(&caller, chief, &call);
    return with_place(d->arena, &call);
}

static const char *callee_words(const described *d, const tl_code_part *part, const tl_cause *cause)
{
    double frequency = d->function->frequency > 0 ? d->function->frequency : 1;
    double more = part->calls[TL_NEW] - part->calls[TL_OLD];
    bool counts_calls = (part->calls[TL_NEW] - frequency * part->calls[TL_OLD]) * d->direction >
                            LEAST_CHANGE_IN_CALLS * part->calls[TL_OLD] &&
                        more * d->direction > 0;
    tl_shown times = tl_tidy_amount(fabs(more), "count");
    const char *plural = strcmp(times.text, "1") ? "times" : "time";
    bool sees_every_call = !cause->estimated && !d->allocates;
    if (sees_every_call && part->costs[TL_NEW] == 0 && part->calls[TL_NEW] == 0 &&
        d->function->sides[TL_NEW])
        return tl_arena_format(d->arena, "no longer calls %s", cause->callee);
    if (sees_every_call && !counts_calls && part->costs[TL_OLD] == 0 && part->calls[TL_OLD] == 0)
        return tl_arena_format(d->arena, "now calls %s", cause->callee);
    if (counts_calls && part->calls[TL_OLD] == 0)
        return tl_arena_format(d->arena, "now calls %s, %s %s", cause->callee, times.text, plural);
    if (counts_calls)
        return tl_arena_format(d->arena, "now calls %s %s %s %s", cause->callee, times.text,
                               more > 0 ? "more" : "fewer", plural);
    return tl_arena_format(d->arena, "%s %s %s", spends(d), d->allocates ? "through" : "in",
                           cause->callee);
}

static const char *what_it_does(const described *d, const tl_code_part *part, const tl_cause *cause)
{
    /* A function that made no allocation, or met no sample, may have run all the same. */
    bool is_complete = !d->allocates && strcmp(cause->unit, "ns") != 0;
    const char *caller = cause->caller;
    if (is_complete && !d->function->sides[TL_OLD])
        return caller ? tl_arena_format(d->arena, "is now called by %s", caller) : "now runs";
    if (is_complete && !d->function->sides[TL_NEW])
        return caller ? tl_arena_format(d->arena, "is no longer called by %s", caller)
                      : "no longer runs";
    if (cause->callee)
        return tl_arena_format(d->arena, "%s%s", callee_words(d, part, cause),
                               second_callee(d, part));
    if (d->allocates)
        return spends(d);
    if (tl_only_stalls_differ(d->function))
        return d->direction > 0 ? "runs as many instructions, more slowly"
                                : "runs as many instructions, faster";
    return d->direction > 0 ? "costs more in its own code" : "costs less in its own code";
}

static const char *kind_words(const described *d, const tl_cause *cause)
{
    static const char *const words[][3] = {
        {"work", "more work", "less work"},
        {"memory", "waiting for memory", "less waiting for memory"},
        {"branches", "mispredicted branches", "fewer mispredicted branches"},
        {"latency", "latency of slow or dependent instructions", "less latency"},
        {"atomics", "locked instructions", "fewer locked instructions"},
        {"page faults", "page faults", "fewer page faults"},
        {"system calls", "system calls", "fewer system calls"}};
    if (strcmp(cause->metric, TL_METRIC_SYSCALLS) == 0)
        return cause->system_call ? tl_arena_format(d->arena, ", chiefly %s", cause->system_call)
                                  : "";
    for (size_t i = 0; cause->cost && i < TL_COUNT(words); i++)
        if (strcmp(words[i][0], cause->cost) == 0)
            return tl_arena_format(d->arena, ", %s%s%s", words[i][d->direction > 0 ? 1 : 2],
                                   cause->system_call ? " to " : "",
                                   cause->system_call ? cause->system_call : "");
    return "";
}

/* As "+120 instructions (80 to 200)". */
static const char *figures(tl_arena *arena, const tl_cause *cause)
{
    static const char *const nouns[][2] = {{TL_METRIC_INSTRUCTIONS, " instructions"},
                                           {TL_METRIC_SIM_CYCLES, " sim cycles"},
                                           {TL_METRIC_SYSCALLS, " system calls"}};
    const char *noun =
        strcmp(cause->unit, "count") ? "" : tl_arena_format(arena, " %s", cause->metric);
    for (size_t i = 0; i < TL_COUNT(nouns); i++)
        noun = strcmp(nouns[i][0], cause->metric) ? noun : nouns[i][1];
    if (fabs(cause->new - cause->old) == 1 && *noun && noun[strlen(noun) - 1] == 's' &&
        strchr(noun, '-') == NULL)
        noun = tl_arena_format(arena, "%.*s", (int)strlen(noun) - 1, noun);
    return tl_arena_format(arena, "%s%c%s%s (%s to %s)", cause->estimated ? "about " : "",
                           cause->new > cause->old ? '+' : '-',
                           tl_tidy_amount(fabs(cause->new - cause->old), cause->unit).text, noun,
                           tl_tidy_amount(cause->old, cause->unit).text,
                           tl_tidy_amount(cause->new, cause->unit).text);
}

void tl_cause_describe(tl_arena *arena, tl_cause *cause, const tl_blame *blame,
                       const tl_own_function *function)
{
    double change = tl_change_of(function);
    const described d = {arena, blame, function, change > 0 ? 1 : -1,
                         strcmp(cause->kind, "site") == 0};
    cause->name = tl_arena_copy(arena, function->name);
    cause->former_name = tl_arena_copy(arena, function->former_name);
    cause->old = fmax(function->change.old, -change);
    cause->new = cause->old + change;
    if (strcmp(cause->kind, "span") == 0)
        return;
    const tl_code_part *part = main_part(&d);
    locate(&d, part, cause);
    cause->callee = part ? tl_arena_copy(arena, part->callee) : NULL;
    if (cause->callee && part->calls[TL_OLD] + part->calls[TL_NEW] > 0) {
        cause->old_calls = part->calls[TL_OLD];
        cause->new_calls = part->calls[TL_NEW];
    }
    if (tl_is_one_sided(function))
        cause->caller = main_call(&d);
    cause->cost = kind_of_cost(&d, cause->metric, cause->callee);
    if (cause->cost && strcmp(cause->cost, "system calls") == 0)
        cause->system_call = tl_arena_copy(arena, tl_main_kernel_entry(function, d.direction));
    const char *former =
        cause->former_name ? tl_arena_format(arena, ", once %s,", cause->former_name) : "";
    cause->text = tl_arena_format(arena, "%s%s %s: %s%s", with_place(arena, cause), former,
                                  what_it_does(&d, part, cause), figures(arena, cause),
                                  kind_words(&d, cause));
}

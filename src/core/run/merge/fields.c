#include "core/run/merge/fields.h"

#include "core/base/strings.h"
#include <math.h>

typedef enum merge_rule {
    IDENTITY, /* items of a list that agree in these are added together */
    GREATEST,
    LEAST,
    IF_KNOWN, /* a side that lacks it adds nothing */
    SHARED,   /* it is kept only if every part agrees */
    MIXED,    /* the same, but says so */
    LED,      /* it is that of the part with the greatest `leader`; the first, if there is none */
    BY_CALLER,
    ADDED,
} merge_rule;

typedef struct merge_rules {
    const char *key;
    const char *fields[ADDED]; /* their keys, with spaces between */
    const char *leader;
    void (*finish)(void *into, const void *from, bool first);
} merge_rules;

/* Some things were counted, `added` of them by this part, and a side may have no times for its own.
 */
static void note_untimed(tl_durations *sum, uint64_t count, const tl_durations *part,
                         uint64_t added)
{
    if (sum && !part)
        sum->uncounted += added;
    else if (sum && sum->spread.count == part->spread.count)
        sum->uncounted = part->uncounted + count - added;
    else if (sum)
        sum->uncounted += part->uncounted;
}

static void finish_task(void *sum, const void *part, TL_UNUSED bool first)
{
    tl_run_task *into = sum;
    const tl_run_task *from = part;
    uint64_t ended = into->done + into->cancelled, added = from->done + from->cancelled;
    note_untimed(into->running, ended, from->running, added);
    note_untimed(into->waiting, ended, from->waiting, added);
    note_untimed(into->latency, ended, from->latency, added);
}

/* A queue that a process only took from was fed by another, so neither knew its depth. */
static void finish_queue(void *sum, const void *part, bool first)
{
    tl_run_queue *into = sum;
    const tl_run_queue *from = part;
    bool fed_elsewhere = (from->received && !from->sent && !from->max_depth) ||
                         (into->received > from->received && into->sent == from->sent);
    into->stream |= !first && fed_elsewhere;
    note_untimed(into->wait, into->received, from->wait, from->received);
    if (into->stream) {
        into->depth = into->max_depth = into->history.count = 0;
        into->wait = NULL;
    }
}

static void finish_lock(void *sum, const void *part, TL_UNUSED bool first)
{
    tl_run_lock *into = sum;
    const tl_run_lock *from = part;
    note_untimed(into->hold, into->acquired, from->hold, from->acquired);
}

/* Processes share no clock, so a history is always that of one part. */
static const merge_rules exceptions[] = {
    {"run",
     .fields = {[GREATEST] = "span_sample",
                [LED] = "span_overhead",
                [BY_CALLER] = "format version label metrics benchmarks growth spans span_steps "
                              "cpu_baseline heap cpu wall machine program parts"}},
    {"tasks", {[IDENTITY] = "name", [GREATEST] = "oldest_open"}, .finish = finish_task},
    {"queues",
     {[IDENTITY] = "name",
      [GREATEST] = "lifetime",
      [SHARED] = "closed",
      [IF_KNOWN] = "rate receivers_blocked receivers_locked",
      [LED] = "max_depth capacity history notes"},
     "max_depth",
     finish_queue},
    {"locks", {[IDENTITY] = "name", [GREATEST] = "longest_waiting"}, .finish = finish_lock},
    {"gauges",
     {[IDENTITY] = "name", [GREATEST] = "max", [LEAST] = "min", [LED] = "value text history"},
     .leader = "updates"},
    {"process", .fields = {[GREATEST] = "rss peak_rss", [SHARED] = "pid"}},
    {"heap",
     {[GREATEST] = "one_in leaked_most",
      [IF_KNOWN] = "live_bytes inherited_frees",
      [LED] = "peak_bytes peak_error interval timeline live_start live_interval live_total "
              "live_sites"},
     .leader = "peak_bytes"},
    {"sizes", .fields = {[IDENTITY] = "up_to"}},
    {"pools", .fields = {[IDENTITY] = "name"}},
    {"cpu", .fields = {[GREATEST] = "period", [MIXED] = "source scope", [BY_CALLER] = "slicing"}},
    {"wall", .fields = {[GREATEST] = "period", [MIXED] = "source scope", [BY_CALLER] = "slicing"}},
    {"exact", .fields = {[BY_CALLER] = "paths"}},
    {"functions", .fields = {[IDENTITY] = "name module file line"}},
    {"lines", .fields = {[IDENTITY] = "name module file line"}},
    {"machine", .fields = {[SHARED] = "host os kernel arch cpu libc cpus governor"}},
    {"program", .fields = {[SHARED] = "name compiler tally commit",
                           [LEAST] = "date",
                           [BY_CALLER] = "arguments pid exit_status"}},
};

static const merge_rules *rules_for(const char *key)
{
    static const merge_rules none;
    for (size_t i = 0; i < TL_COUNT(exceptions); i++)
        if (strcmp(exceptions[i].key, key) == 0)
            return &exceptions[i];
    return &none;
}

static merge_rule rule_for(const merge_rules *rules, const char *key)
{
    size_t length = strlen(key);
    for (merge_rule rule = 0; rule < ADDED; rule++)
        for (const char *list = rules->fields[rule], *at = list; at && (at = strstr(at, key)); at++)
            if ((at == list || at[-1] == ' ') && (!at[length] || at[length] == ' '))
                return rule;
    return ADDED;
}

static double number_at(const tl_field *field, const void *object)
{
    const void *member = (const char *)object + field->offset;
    return field->type == TL_NUMBER ? *(const double *)member : (double)*(const uint64_t *)member;
}

/* As fmax, which the runtime cannot call: it is not linked with libm. */
static double greater(double a, double b)
{
    return isnan(a) || b > a ? b : a;
}

static void merge_number(merge_rule rule, double *into, double from)
{
    if (rule == GREATEST || rule == LEAST)
        *into = rule == GREATEST ? greater(*into, from) : -greater(-*into, -from);
    else if (rule != IF_KNOWN || !isnan(from))
        *into = rule == IF_KNOWN && isnan(*into) ? from : *into + from;
}

static void merge_string(merge_rule rule, const char **into, const char *from)
{
    if (rule == SHARED && tl_compare_text(*into, from) != 0)
        *into = NULL;
    else if (rule == MIXED && tl_known_to_differ(*into, from))
        *into = "mixed";
    else if (rule != SHARED && from && (!*into || (rule == LEAST && strcmp(from, *into) < 0)))
        *into = from;
}

static void merge_amounts(tl_merger *merger, tl_amounts *into, const tl_amounts *from)
{
    TL_EACH(amount, from) {
        tl_amount *sum = TL_FIND(into, amount->name);
        if (!sum)
            TL_APPEND(merger->index.arena, into, *amount);
        else if (merger->run && tl_run_traits(merger->run, amount->name).peak &&
                 !isnan(sum->value + amount->value))
            sum->value = greater(sum->value, amount->value);
        else
            sum->value += amount->value;
    }
}

static const char *identity_of(tl_arena *arena, const merge_rules *rules, const tl_shape *shape,
                               const char *item)
{
    const char *identity = "";
    for (const tl_field *field = shape->fields; field < shape->fields + shape->count; field++) {
        if (rule_for(rules, field->key) != IDENTITY)
            continue;
        const char *const *text = (const void *)(item + field->offset);
        identity = field->type == TL_STRING
                       ? tl_arena_format(arena, "%s%s\n", identity, *text ? *text : "")
                       : tl_arena_format(arena, "%s%.0f\n", identity, number_at(field, item));
    }
    return identity;
}

/* Items are indexed by their list's address, so such a list cannot be inside another's item. */
static void merge_list(tl_merger *merger, const tl_field *field, void *into, const void *from)
{
    tl_arena *arena = merger->index.arena;
    const merge_rules *rules = rules_for(field->key);
    tl_any_list added = tl_list_view(from);
    size_t size = tl_field_item_size(field);
    for (size_t i = 0; i < added.count && !arena->failed; i++) {
        const char *item = added.items + i * size;
        if (!rules->fields[IDENTITY]) {
            bool repeats = field->type == TL_STRINGS &&
                           tl_list_find(into, size, ((const tl_strings *)from)->items[i]);
            void *copy = repeats ? NULL : tl_list_push(arena, into, size);
            if (copy)
                memcpy(copy, item, size);
            continue;
        }
        size_t *place = TL_INDEXED(&merger->index, &merger->places,
                                   identity_of(arena, rules, field->shape, item), (uintptr_t)into);
        bool first = place && !*place;
        if (!place || (first && !tl_shape_push(field->shape, arena, into)))
            return;
        *place = first ? tl_list_view(into).count : *place;
        tl_merge_fields(merger, field->key, field->shape,
                        tl_list_view(into).items + (*place - 1) * size, item, first);
    }
}

static void merge_object(tl_merger *merger, const tl_field *field, void *into, const void *from)
{
    void *sum, *part;
    memcpy(&sum, into, sizeof sum);
    memcpy(&part, from, sizeof part);
    bool first = !sum;
    if (field->shape == &tl_durations_shape) {
        tl_durations_merge(merger->index.arena, into, part);
    } else if (part && (sum || (sum = tl_shape_new(field->shape, merger->index.arena)))) {
        memcpy(into, &sum, sizeof sum);
        tl_merge_fields(merger, field->key, field->shape, sum, part, first);
    }
}

static void merge_field(tl_merger *merger, const tl_field *field, merge_rule rule, void *into,
                        const void *from)
{
    uint64_t *whole = into;
    switch (field->type) {
    case TL_STRING:
        merge_string(rule, into, *(const char *const *)from);
        break;
    case TL_NUMBER:
        merge_number(rule, into, *(const double *)from);
        break;
    case TL_INTEGER:
        if (rule == SHARED)
            *whole = *whole == *(const uint64_t *)from ? *whole : 0;
        else
            *whole = rule == GREATEST ? TL_MAX(*whole, *(const uint64_t *)from)
                                      : *whole + *(const uint64_t *)from;
        break;
    case TL_BOOLEAN:
        if (*(const bool *)from == (rule != SHARED))
            *(bool *)into = *(const bool *)from;
        break;
    case TL_AMOUNTS:
        merge_amounts(merger, into, from);
        break;
    case TL_HISTOGRAM:
        tl_histogram_merge(merger->index.arena, into, from);
        break;
    case TL_OBJECT:
        merge_object(merger, field, into, from);
        break;
    default:
        merge_list(merger, field, into, from);
    }
}

/* The size of a field that holds its whole value, or 0 for one that points to more. */
static size_t plain_size(const tl_field *field)
{
    static const size_t sizes[TL_MAP + 1] = {[TL_STRING] = sizeof(char *),
                                             [TL_NUMBER] = sizeof(double),
                                             [TL_INTEGER] = sizeof(uint64_t),
                                             [TL_BOOLEAN] = sizeof(bool)};
    return sizes[field->type];
}

void tl_merge_fields(tl_merger *merger, const char *key, const tl_shape *shape, void *into,
                     const void *from, bool first)
{
    const merge_rules *rules = rules_for(key);
    const tl_field *end = shape->fields + shape->count;
    bool leads = first;
    for (const tl_field *field = shape->fields; rules->leader && field < end; field++)
        if (strcmp(field->key, rules->leader) == 0)
            leads |= number_at(field, from) > greater(number_at(field, into), -INFINITY);
    for (const tl_field *field = shape->fields; field < end; field++) {
        char *sum = (char *)into + field->offset;
        const char *part = (const char *)from + field->offset;
        merge_rule rule = rule_for(rules, field->key);
        size_t size = plain_size(field);
        if (field->type == TL_EMBEDDED)
            tl_merge_fields(merger, key, field->shape, sum, part, first);
        else if (rule == LED ? leads || (!rules->leader && !tl_list_view(sum).count)
                             : first && size && rule != BY_CALLER)
            memcpy(sum, part, size ? size : sizeof(tl_any_list));
        else if (rule != LED && rule != IDENTITY && rule != BY_CALLER)
            merge_field(merger, field, rule, sum, part);
    }
    if (rules->finish)
        rules->finish(into, from, first);
}

void tl_flow_add_lock(tl_arena *arena, tl_run_flow *flow, const tl_run_lock *from)
{
    tl_run_lock *known = TL_FIND(&flow->locks, from->name);
    tl_run_lock *into = known ? known : tl_shape_push(&tl_lock_shape, arena, &flow->locks);
    if (into)
        tl_merge_fields(&(tl_merger){.index.arena = arena}, "locks", &tl_lock_shape, into, from,
                        !known);
}

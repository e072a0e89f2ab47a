#include "core/run/merge/fields.h"

#include "core/base/strings.h"
#include <math.h>

/* `count` things were counted, `added` of them by this part. A side may have timed none. */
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

static void finish_task(tl_run_task *into, const tl_run_task *from)
{
    uint64_t ended = into->done + into->cancelled, added = from->done + from->cancelled;
    note_untimed(into->running, ended, from->running, added);
    note_untimed(into->waiting, ended, from->waiting, added);
    note_untimed(into->latency, ended, from->latency, added);
}

/* A queue that a process only took from was fed by another, so neither knew its depth. */
static void finish_queue(tl_run_queue *into, const tl_run_queue *from, bool first)
{
    bool fed_elsewhere = (from->received && !from->sent && !from->max_depth) ||
                         (into->received > from->received && into->sent == from->sent);
    into->stream |= !first && fed_elsewhere;
    note_untimed(into->wait, into->received, from->wait, from->received);
    if (into->stream) {
        into->depth = into->max_depth = into->history.count = 0;
        into->wait = NULL;
    }
}

static void finish_lock(tl_run_lock *into, const tl_run_lock *from)
{
    note_untimed(into->hold, into->acquired, from->hold, from->acquired);
}

static double number_at(const tl_field *field, const void *object)
{
    const void *member = (const char *)object + field->offset;
    return field->type == TL_NUMBER ? *(const double *)member : (double)*(const uint64_t *)member;
}

double tl_merge_number(tl_merge_rule rule, double a, double b)
{
    if (rule != TL_ADDED && (isnan(a) || isnan(b)))
        return isnan(a) ? b : a;
    if (rule == TL_GREATEST)
        return TL_MAX(b, a);
    return rule == TL_LEAST ? TL_MIN(b, a) : a + b;
}

static void merge_string(tl_merge_rule rule, const char **into, const char *from)
{
    if (rule == TL_IF_AGREED && tl_compare_text(*into, from) != 0)
        *into = NULL;
    else if (rule == TL_OR_MIXED && tl_known_to_differ(*into, from))
        *into = "mixed";
    else if (rule != TL_IF_AGREED && from &&
             (!*into || (rule == TL_LEAST && strcmp(from, *into) < 0)))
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
            sum->value = TL_MAX(amount->value, sum->value);
        else
            sum->value += amount->value;
    }
}

/* The fields that tell an item from the others in its list, as a text; "" if there are none. */
static const char *identity_of(tl_arena *arena, const tl_shape *shape, const char *item)
{
    const char *identity = "";
    for (size_t i = 0; shape && i < shape->count; i++) {
        const tl_field *field = &shape->fields[i];
        if (field->merge != TL_IDENTITY)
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
    tl_any_list added = tl_list_view(from);
    size_t size = tl_field_item_size(field);
    for (size_t i = 0; i < added.count && !arena->failed; i++) {
        const char *item = added.items + i * size;
        const char *identity = identity_of(arena, field->shape, item);
        if (!*identity) {
            bool repeats = field->type == TL_STRINGS &&
                           tl_list_find(into, size, ((const tl_strings *)from)->items[i]);
            void *copy = repeats ? NULL : tl_list_push(arena, into, size);
            if (copy)
                memcpy(copy, item, size);
            continue;
        }
        size_t *place = TL_INDEXED(&merger->index, &merger->places, identity, (uintptr_t)into);
        bool first = place && !*place;
        if (!place || (first && !tl_shape_push(field->shape, arena, into)))
            return;
        *place = first ? tl_list_view(into).count : *place;
        tl_merge_fields(merger, field->shape, tl_list_view(into).items + (*place - 1) * size, item,
                        first);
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
        tl_merge_fields(merger, field->shape, sum, part, first);
    }
}

static void merge_field(tl_merger *merger, const tl_field *field, void *into, const void *from)
{
    tl_merge_rule rule = field->merge;
    uint64_t *whole = into;
    switch (field->type) {
    case TL_STRING:
        merge_string(rule, into, *(const char *const *)from);
        break;
    case TL_NUMBER:
        *(double *)into = tl_merge_number(rule, *(double *)into, *(const double *)from);
        break;
    case TL_INTEGER:
        if (rule == TL_IF_AGREED)
            *whole = *whole == *(const uint64_t *)from ? *whole : 0;
        else
            *whole = rule == TL_GREATEST ? TL_MAX(*whole, *(const uint64_t *)from)
                                         : *whole + *(const uint64_t *)from;
        break;
    case TL_BOOLEAN:
        if (*(const bool *)from == (rule != TL_IF_AGREED))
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

void tl_merge_fields(tl_merger *merger, const tl_shape *shape, void *into, const void *from,
                     bool first)
{
    const tl_field *end = shape->fields + shape->count;
    bool leads = first;
    for (const tl_field *field = shape->fields; field < end; field++)
        if (field->leads)
            leads |= number_at(field, from) >
                     tl_merge_number(TL_GREATEST, number_at(field, into), -INFINITY);
    for (const tl_field *field = shape->fields; field < end; field++) {
        char *sum = (char *)into + field->offset;
        const char *part = (const char *)from + field->offset;
        size_t size = plain_size(field);
        if (field->merge == TL_BY_CALLER)
            continue;
        if (field->type == TL_EMBEDDED) {
            tl_merge_fields(merger, field->shape, sum, part, first);
        } else if (field->merge == TL_OF_LEADER || field->merge == TL_OF_FIRST) {
            if (field->merge == TL_OF_LEADER ? leads : !tl_list_view(sum).count)
                memcpy(sum, part, size ? size : sizeof(tl_any_list));
        } else if (first && size) {
            memcpy(sum, part, size);
        } else if (field->merge != TL_IDENTITY) {
            merge_field(merger, field, sum, part);
        }
    }
    if (shape == &tl_task_shape)
        finish_task(into, from);
    else if (shape == &tl_queue_shape)
        finish_queue(into, from, first);
    else if (shape == &tl_lock_shape)
        finish_lock(into, from);
}

void tl_flow_add_lock(tl_arena *arena, tl_run_flow *flow, const tl_run_lock *from)
{
    tl_run_lock *known = TL_FIND(&flow->locks, from->name);
    tl_run_lock *into = known ? known : tl_shape_push(&tl_lock_shape, arena, &flow->locks);
    if (into)
        tl_merge_fields(&(tl_merger){.index.arena = arena}, &tl_lock_shape, into, from, !known);
}

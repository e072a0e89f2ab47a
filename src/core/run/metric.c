#include "core/run/metric.h"

#include "core/run/event_codes.h"
#include <math.h>
#include <string.h>

static const char *const repeats_words[] = {[TL_REPEATS_LOOSELY] = "loosely",
                                            [TL_REPEATS_CLOSELY] = "closely",
                                            [TL_REPEATS_EXACTLY] = "exactly"};

#define FIELD(member, type) TL_FIELD(tl_run_metric, member, type)
static const tl_field metric_fields[] = {
    FIELD(unit, TL_STRING),       FIELD(scope, TL_STRING),     FIELD(source, TL_STRING),
    FIELD(missing, TL_STRING),    FIELD(numerator, TL_STRING), FIELD(denominator, TL_STRING),
    FIELD(peak, TL_BOOLEAN),      FIELD(label, TL_STRING),     FIELD(better, TL_STRING),
    FIELD(repeats, TL_STRING),    FIELD(gates, TL_BOOLEAN),    FIELD(margin, TL_NUMBER),
    FIELD(simulated, TL_BOOLEAN), FIELD(detail, TL_BOOLEAN),   FIELD(coverage, TL_NUMBER),
    FIELD(low, TL_NUMBER),        FIELD(high, TL_NUMBER),      FIELD(unsteady, TL_STRING),
};
const tl_shape tl_metric_shape = TL_SHAPE(tl_run_metric, metric_fields);

static bool is_called(const char *name, const char *text, size_t length)
{
    return name && name[0] == text[0] && strncmp(name, text, length) == 0 && !name[length];
}

static const tl_traits *find(const char *text, size_t length)
{
    const tl_traits *row;
    for (size_t i = 0; (row = tl_built_in_at(i)); i++)
        if (is_called(row->name, text, length) || is_called(row->alias, text, length))
            return row;
    return NULL;
}

const tl_traits *tl_built_in_find(const char *name)
{
    return find(name, strlen(name));
}

const tl_traits *tl_built_in_of(tl_source_id source, int field)
{
    const tl_traits *row;
    for (size_t i = 0; (row = tl_built_in_at(i)); i++)
        if (row->source == source && row->field == field)
            return row;
    return NULL;
}

/* An event with a suffix, as in "instructions:k", is like the plain one. But it counts only a part,
 * so it neither gates nor takes the plain one's heading. */
static tl_traits built_in_traits(const char *name)
{
    size_t length = strcspn(name, ":");
    const tl_traits *row = find(name, length);
    if (!row || (name[length] && row->source != TL_FROM_PERF))
        return (tl_traits){.source = TL_FROM_USER, .field = TL_NO_FIELD};
    tl_traits traits = *row;
    if (name[length]) {
        traits.gates = traits.counts_instructions = false;
        traits.label = NULL;
    }
    return traits;
}

static void override(tl_traits *traits, const tl_run_metric *saved)
{
    traits->label = saved->label;
    traits->higher_is_better = strcmp(saved->better, "higher") == 0;
    traits->repeats = TL_REPEATS_LOOSELY;
    for (size_t i = 0; saved->repeats && i < TL_COUNT(repeats_words); i++)
        if (strcmp(saved->repeats, repeats_words[i]) == 0)
            traits->repeats = (tl_repeats)i;
    traits->gates = saved->gates;
    traits->has_margin = saved->margin >= 0;
    traits->margin = traits->has_margin ? saved->margin : 0;
    traits->simulated = saved->simulated;
    traits->detail = saved->detail;
}

tl_traits tl_metric_traits(const char *name, const tl_run_metric *described)
{
    tl_traits traits = built_in_traits(name);
    traits.name = name;
    if (described && described->better)
        override(&traits, described);
    if (described && described->numerator) {
        traits.source = TL_FROM_RATIO;
        traits.numerator = described->numerator;
        traits.denominator = described->denominator;
    }
    if (described && described->unit)
        traits.unit = described->unit;
    traits.peak |= described && described->peak;
    traits.unit = traits.unit ? traits.unit : "count";
    traits.label = traits.label ? traits.label : name;
    return traits;
}

void tl_metric_save_traits(tl_arena *arena, tl_run_metric *to, const tl_traits *traits)
{
    bool has_label = traits->label && strcmp(traits->label, traits->name) != 0;
    to->unit = tl_arena_copy(arena, traits->unit);
    to->peak = traits->peak;
    to->label = has_label ? tl_arena_copy(arena, traits->label) : NULL;
    to->better = traits->higher_is_better ? "higher" : "lower";
    to->repeats = repeats_words[traits->repeats];
    to->gates = traits->gates;
    to->margin = traits->has_margin ? traits->margin : NAN;
    to->simulated = traits->simulated;
    to->detail = traits->detail;
}

/* A built-in ratio is read wherever its numerator is. */
static const tl_traits *row_that_is_read(const tl_traits *row)
{
    return row && row->numerator ? tl_built_in_find(row->numerator) : row;
}

const char *tl_usual_metrics(tl_arena *arena, unsigned usual_for, bool with_hardware)
{
    const char *list = "";
    const tl_traits *row;
    for (size_t i = 0; (row = tl_built_in_at(i)); i++) {
        const tl_traits *read = row->usual & usual_for ? row_that_is_read(row) : NULL;
        if (read && (with_hardware || read->source != TL_FROM_PERF ||
                     read->event_type == PERF_TYPE_SOFTWARE))
            list = tl_arena_format(arena, "%s%s%s", list, *list ? "," : "", row->name);
    }
    return list;
}

const char *tl_chosen_metrics(tl_arena *arena, const char *asked, const char *usual,
                              const char *always)
{
    if (!asked)
        return usual;
    if (asked[0] == '+')
        return tl_arena_format(arena, "%s,%s", usual, asked + 1);
    return always ? tl_arena_format(arena, "%s,%s", always, asked) : asked;
}

bool tl_list_draws_on(const char *list, tl_source_id source)
{
    static const char between_names[] = "+,{}:=/ \t\r\n";
    while (*(list += strspn(list, between_names))) {
        size_t length = strcspn(list, between_names);
        const tl_traits *row = find(list, length), *read = row_that_is_read(row);
        if (read && (read->source == source ||
                     (row->denominator && tl_list_draws_on(row->denominator, source))))
            return true;
        list += length;
    }
    return false;
}

#include "core/run/comparison.h"

#include "core/run/metric.h"
#include <string.h>

static const tl_field cause_fields[] = {
    TL_FIELD(tl_cause, kind, TL_STRING, TL_REQUIRED),
    TL_FIELD(tl_cause, name, TL_STRING, TL_REQUIRED),
    TL_FIELD(tl_cause, unit, TL_STRING, TL_REQUIRED),
    TL_FIELD(tl_cause, old, TL_NUMBER, TL_ALWAYS),
    TL_FIELD(tl_cause, new, TL_NUMBER, TL_ALWAYS),
    TL_FIELD(tl_cause, metric, TL_STRING),
    TL_FIELD(tl_cause, estimated, TL_BOOLEAN),
    TL_FIELD(tl_cause, file, TL_STRING),
    TL_FIELD(tl_cause, line, TL_INTEGER),
    TL_FIELD(tl_cause, line_is_old, TL_BOOLEAN),
    TL_FIELD(tl_cause, former_name, TL_STRING),
    TL_FIELD(tl_cause, caller, TL_STRING),
    TL_FIELD(tl_cause, callee, TL_STRING),
    TL_FIELD(tl_cause, old_calls, TL_NUMBER),
    TL_FIELD(tl_cause, new_calls, TL_NUMBER),
    TL_FIELD(tl_cause, cost, TL_STRING),
    TL_FIELD(tl_cause, system_call, TL_STRING),
    TL_FIELD(tl_cause, text, TL_STRING),
};
static const tl_shape cause_shape = TL_SHAPE(tl_cause, cause_fields);

static const tl_field row_fields[] = {
    TL_FIELD(tl_change_row, name, TL_STRING, TL_REQUIRED),
    TL_FIELD(tl_change_row, metric, TL_STRING, TL_REQUIRED),
    TL_FIELD(tl_change_row, kind, TL_STRING, TL_REQUIRED),
    TL_FIELD(tl_change_row, unit, TL_STRING, TL_REQUIRED),
    TL_FIELD(tl_change_row, old, TL_NUMBER, TL_ALWAYS),
    TL_FIELD(tl_change_row, new, TL_NUMBER, TL_ALWAYS),
    TL_FIELD(tl_change_row, change, TL_NUMBER, TL_ALWAYS),
    TL_FIELD(tl_change_row, low, TL_NUMBER, TL_ALWAYS),
    TL_FIELD(tl_change_row, high, TL_NUMBER, TL_ALWAYS),
    TL_FIELD(tl_change_row, higher_is_better, TL_BOOLEAN),
    TL_FIELD(tl_change_row, percentile, TL_NUMBER),
    TL_FIELD(tl_change_row, margin, TL_NUMBER, TL_ALWAYS),
    TL_FIELD(tl_change_row, verdict, TL_STRING, TL_REQUIRED),
    TL_FIELD(tl_change_row, gates, TL_BOOLEAN, TL_ALWAYS),
    TL_FIELD(tl_change_row, fails, TL_BOOLEAN, TL_ALWAYS),
    TL_FIELD(tl_change_row, cleared_by, TL_STRING),
    TL_FIELD(tl_change_row, note, TL_STRING),
    TL_FIELD(tl_change_row, causes, TL_ARRAY, TL_OPTIONAL, &cause_shape),
};
static const tl_shape row_shape = TL_SHAPE(tl_change_row, row_fields);

static const tl_field outcome_fields[] = {
    TL_FIELD(tl_outcome, name, TL_STRING, TL_REQUIRED),
    TL_FIELD(tl_outcome, kind, TL_STRING, TL_REQUIRED),
    TL_FIELD(tl_outcome, outcome, TL_STRING, TL_REQUIRED),
    TL_FIELD(tl_outcome, why, TL_STRING),
};
static const tl_shape outcome_shape = TL_SHAPE(tl_outcome, outcome_fields);

static const tl_field failure_fields[] = {
    TL_FIELD(tl_failure, name, TL_STRING, TL_REQUIRED),
    TL_FIELD(tl_failure, side, TL_STRING, TL_REQUIRED),
    TL_FIELD(tl_failure, error, TL_STRING, TL_REQUIRED),
};
static const tl_shape failure_shape = TL_SHAPE(tl_failure, failure_fields);

static const tl_field comparison_fields[] = {
    TL_FIELD(tl_comparison, format, TL_STRING, TL_REQUIRED),
    TL_FIELD(tl_comparison, version, TL_INTEGER, TL_REQUIRED),
    TL_FIELD(tl_comparison, interleaved, TL_BOOLEAN, TL_ALWAYS),
    TL_FIELD(tl_comparison, passed, TL_BOOLEAN, TL_ALWAYS),
    TL_FIELD(tl_comparison, outcome, TL_STRING),
    TL_FIELD(tl_comparison, summary, TL_STRING, TL_REQUIRED),
    TL_FIELD(tl_comparison, old_name, TL_STRING, TL_REQUIRED),
    TL_FIELD(tl_comparison, new_name, TL_STRING, TL_REQUIRED),
    TL_FIELD(tl_comparison, time_change, TL_NUMBER, TL_ALWAYS),
    TL_FIELD(tl_comparison, outcomes, TL_ARRAY, TL_OPTIONAL, &outcome_shape),
    TL_FIELD(tl_comparison, rows, TL_ARRAY, TL_REQUIRED, &row_shape),
    TL_FIELD(tl_comparison, added, TL_STRINGS, TL_ALWAYS),
    TL_FIELD(tl_comparison, removed, TL_STRINGS, TL_ALWAYS),
    TL_FIELD(tl_comparison, skipped, TL_STRINGS, TL_ALWAYS),
    TL_FIELD(tl_comparison, failed, TL_ARRAY, TL_ALWAYS, &failure_shape),
    TL_FIELD(tl_comparison, alerts, TL_STRINGS, TL_ALWAYS),
    TL_FIELD(tl_comparison, warnings, TL_STRINGS, TL_ALWAYS),
    TL_FIELD(tl_comparison, old_run, TL_OBJECT, TL_OPTIONAL, &tl_run_shape),
    TL_FIELD(tl_comparison, new_run, TL_OBJECT, TL_OPTIONAL, &tl_run_shape),
};
const tl_shape tl_comparison_shape = TL_SHAPE(tl_comparison, comparison_fields);

void tl_comparison_init(tl_comparison *comparison)
{
    *comparison = (tl_comparison){.format = TL_COMPARISON_FORMAT, .version = TL_COMPARISON_VERSION};
    tl_shape_clear(&tl_comparison_shape, comparison);
}

size_t tl_outcomes_that_are(const tl_comparison *comparison, const char *outcome)
{
    size_t count = 0;
    TL_EACH(one, &comparison->outcomes)
        count += strcmp(one->outcome, outcome) == 0;
    return count;
}

bool tl_row_is(const tl_change_row *row, const char *verdict)
{
    return strcmp(row->verdict, verdict) == 0;
}

bool tl_row_has_moved(const tl_change_row *row)
{
    return tl_row_is(row, TL_WORSE) || tl_row_is(row, TL_BETTER);
}

bool tl_row_only_explains(const tl_change_row *row)
{
    tl_traits traits = tl_metric_traits(row->metric, NULL);
    return traits.simulated && !traits.headline && !row->gates;
}

/* Google Benchmark's fit of a family's growth: least squares, through the origin. Unlike ours in
 * core/stats/growth.h, it is decided by the largest sizes, which its users' limits are set for. */
#include "core/base/file.h"
#include "core/stats/arithmetic.h"
#include "measure/gbench/rows.h"

typedef struct complexity_fit {
    double coefficient, error; /* the error is a root mean square, over the mean time */
} complexity_fit;

static const struct {
    const char *name;
    int power;
    bool has_logarithm;
} orders[] = {
    [TALLY_GBENCH_O_1] = {"(1)", 0, false},         [TALLY_GBENCH_O_N] = {"N", 1, false},
    [TALLY_GBENCH_O_N_SQUARED] = {"N^2", 2, false}, [TALLY_GBENCH_O_N_CUBED] = {"N^3", 3, false},
    [TALLY_GBENCH_O_LOG_N] = {"lgN", 0, true},      [TALLY_GBENCH_O_N_LOG_N] = {"NlgN", 1, true}};

const char *tl_complexity_name(int complexity)
{
    return (size_t)complexity < TL_COUNT(orders) && complexity ? orders[complexity].name : "f(N)";
}

static double curve_at(const tally_gbench_family *family, int complexity, int64_t size)
{
    if ((size_t)complexity >= TL_COUNT(orders))
        return family->curve ? family->curve(size) : 1;
    double height = orders[complexity].has_logarithm ? tl_log2((double)size) : 1;
    for (int i = 0; i < orders[complexity].power; i++)
        height *= (double)size;
    return height;
}

static double time_of(const tally_gbench_row *row, bool real)
{
    return (real ? row->real_seconds : row->cpu_seconds) / (double)row->iterations;
}

static complexity_fit fit(const tl_gbench_rows *rows, const tally_gbench_family *family,
                          int complexity, bool real)
{
    double products = 0, squares = 0, total = 0, misses = 0, count = (double)rows->count;
    TL_EACH(row, rows) {
        double curve = curve_at(family, complexity, row->size);
        products += time_of(row, real) * curve;
        squares += curve * curve;
        total += time_of(row, real);
    }
    double coefficient = products / squares;
    TL_EACH(row, rows) {
        double miss = time_of(row, real) - coefficient * curve_at(family, complexity, row->size);
        misses += miss * miss;
    }
    return (complexity_fit){coefficient, tl_sqrt(misses / count) / (total / count)};
}

static int best_complexity(const tl_gbench_rows *rows, const tally_gbench_family *family, bool real)
{
    int best = TALLY_GBENCH_O_1;
    for (int other = best + 1; other < TALLY_GBENCH_O_AUTO; other++)
        if (fit(rows, family, other, real).error < fit(rows, family, best, real).error)
            best = other;
    return best;
}

void tl_complexity_add(tl_instance_rows *members, size_t count, int unit, tl_arena *arena)
{
    const tally_gbench_family *family = members[0].instance->family;
    tl_gbench_rows rows = {0};
    for (size_t i = 0; family->complexity != TALLY_GBENCH_O_NONE && i < count; i++) {
        TL_EACH(row, &members[i].repetitions) {
            if (row->outcome != TALLY_GBENCH_RAN)
                continue;
            if (row->size <= 0) {
                tl_complain("%s has no complexity: it must call SetComplexityN, with 1 or more",
                            members[i].instance->name);
                return;
            }
            TL_APPEND(arena, &rows, *row);
        }
    }
    if (rows.count < 2)
        return;
    bool by_real_time = family->real_time || family->manual_time;
    tally_gbench_row big_o = members[0].instance->row;
    big_o.name_parts[TL_NAME_ARGS] = "";
    big_o.label = rows.items[0].label;
    big_o.repetition_index = TALLY_GBENCH_UNSET;
    if (big_o.complexity == TALLY_GBENCH_O_AUTO)
        big_o.complexity = best_complexity(&rows, family, by_real_time);
    complexity_fit real = fit(&rows, family, big_o.complexity, true);
    complexity_fit cpu = fit(&rows, family, big_o.complexity, false);
    tally_gbench_row rms = big_o;
    big_o.kind = TALLY_GBENCH_BIG_O;
    big_o.aggregate = "BigO";
    big_o.unit = unit;
    big_o.real_seconds = real.coefficient;
    big_o.cpu_seconds = cpu.coefficient;
    /* Reporters scale every time by its unit, so the errors are scaled the other way. */
    rms.kind = TALLY_GBENCH_RMS;
    rms.aggregate = "RMS";
    rms.is_percentage = true;
    rms.real_seconds = real.error / tl_units_in_a_second(rms.unit);
    rms.cpu_seconds = cpu.error / tl_units_in_a_second(rms.unit);
    TL_APPEND(arena, &members[count - 1].aggregates, big_o);
    TL_APPEND(arena, &members[count - 1].aggregates, rms);
}

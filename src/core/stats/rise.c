/* Only what never goes away again counts, so the series is first replaced by its floor: at each
 * time, the least that it is from then on. The first and last tenths are left out of the test,
 * since start-up and shutdown are there. */
#include "core/stats/rise.h"

#include "core/base/compiler.h"

enum {
    EDGE_PARTS = 10,
    NOISE_BLOCKS = 16,
    FEWEST_STEPS = 3,
    MOST_JUMPS = 2,
    NOISE_MULTIPLE = 3,
};

/* A step that is more than this share of the rise is a single event, such as a table that is made
 * on first use. An array that doubles stays under it. */
#define JUMP_SHARE 0.7

/* The rise is timed from when it has made this share of its way, to when this share remains. */
#define OUTER_SHARE 0.1

/* It must last for this share of the series, and be over for no more than this share. */
#define QUARTER 0.25

/* An array that doubles may have been still for twice as long as it ever was before. */
#define PAUSE_MULTIPLE 2.2

/* The steps of the floor between the edges. */
typedef struct floor_steps {
    double sizes[TL_MOST_LEVELS];
    size_t from, to;
    double sum;
} floor_steps;

/* A teardown may take far more than the last tenth. It starts from the series' top. */
static size_t count_before_shutdown(const tl_level_series *series)
{
    size_t top = 0;
    for (size_t i = 0; i < series->count; i++)
        top = series->lows[i] >= series->lows[top] ? i : top;
    bool was_freed = series->lows[series->count - 1] < series->lows[top] * (1 - OUTER_SHARE);
    return series->has_ended && was_freed && 3 * (top + 1) >= 2 * series->count ? top + 1
                                                                                : series->count;
}

static void remove_jumps(floor_steps *steps)
{
    for (int removed = 0; removed < MOST_JUMPS; removed++) {
        size_t largest = steps->from;
        for (size_t i = steps->from; i < steps->to; i++)
            largest = steps->sizes[i] > steps->sizes[largest] ? i : largest;
        if (steps->sizes[largest] <= JUMP_SHARE * steps->sum)
            return;
        steps->sum -= steps->sizes[largest];
        steps->sizes[largest] = 0;
    }
}

static bool goes_on(const floor_steps *steps, size_t count)
{
    size_t made = 0, began = 0, ended = 0, latest = 0, longest_pause = 0;
    double so_far = 0;
    for (size_t i = steps->from; i < steps->to && so_far < (1 - OUTER_SHARE) * steps->sum; i++) {
        if (steps->sizes[i] <= 0)
            continue;
        longest_pause = made++ ? TL_MAX(longest_pause, i - latest) : 0;
        latest = ended = i;
        began = so_far <= OUTER_SHARE * steps->sum ? i : began;
        so_far += steps->sizes[i];
    }
    double since = (double)(count - 1 - ended);
    return made >= FEWEST_STEPS && (double)(ended - began) >= QUARTER * (double)count &&
           since <= TL_MAX(QUARTER * (double)count, PAUSE_MULTIPLE * (double)longest_pause);
}

/* The deepest fall, in a series that is made coarse so that a sawtooth shows only its troughs. */
static double wavering(const double *lows, size_t from, size_t to)
{
    size_t width = (to - from + NOISE_BLOCKS - 1) / NOISE_BLOCKS;
    double highest = 0, deepest = 0;
    for (size_t start = from; start < to; start += width) {
        double least = lows[start];
        for (size_t i = start; i < start + width && i < to; i++)
            least = TL_MIN(least, lows[i]);
        highest = TL_MAX(highest, least);
        deepest = TL_MAX(deepest, highest - least);
    }
    return deepest;
}

double tl_lasting_rise(tl_level_series series)
{
    if (series.count < TL_FEWEST_LEVELS || series.count > TL_MOST_LEVELS)
        return 0;
    size_t count = count_before_shutdown(&series), edge = TL_MAX(count / EDGE_PARTS, 1);
    double floor[TL_MOST_LEVELS] = {0};
    floor_steps steps = {.from = edge + 1, .to = count - edge};
    for (size_t i = count; i-- > 0;)
        floor[i] = i + 1 < count ? TL_MIN(series.lows[i], floor[i + 1]) : series.lows[i];
    for (size_t i = steps.from; i < steps.to; i++)
        steps.sum += steps.sizes[i] = floor[i] - floor[i - 1];
    remove_jumps(&steps);
    double first = floor[edge], last = floor[steps.to - 1], rise = steps.sum;
    if (!(rise > 0) || !goes_on(&steps, count) ||
        rise <= NOISE_MULTIPLE * wavering(series.lows, edge, steps.to) ||
        rise * rise <= NOISE_MULTIPLE * NOISE_MULTIPLE * series.variance * (first + last))
        return 0;
    /* The edges count too, as far as they kept the same pace. */
    double at_pace = rise * (double)(edge + 1) / (double)(steps.to - steps.from);
    return rise + TL_MIN(first - floor[0], at_pace) + TL_MIN(floor[count - 1] - last, at_pace);
}

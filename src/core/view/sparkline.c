#include "core/view/text.h"
#include <math.h>
#include <string.h>

const char *tl_sparkline(tl_arena *arena, const double *values, size_t count, bool ascii)
{
    static const char *const bars[][8] = {{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"},
                                          {"_", ".", ":", "-", "=", "+", "*", "#"}};
    char *line = tl_arena_alloc(arena, count + 1, strlen(bars[0][0])), *end = line;
    double low = 0, high = 0;
    for (size_t i = 0; i < count; i++) {
        low = values[i] < low ? values[i] : low;
        high = values[i] > high ? values[i] : high;
    }
    for (size_t i = 0; line && i < count; i++) {
        double height = (values[i] - low) / (high - low);
        size_t level = height > 0 && height <= 1 ? (size_t)(height * 7 + 0.5) : 0;
        end = stpcpy(end, isnan(values[i]) ? " " : bars[ascii][level]);
    }
    return line ? line : "";
}

const char *tl_history_sparkline(tl_arena *arena, const tl_history *history, size_t width,
                                 bool ascii)
{
    double *values = history->count > 1 ? tl_arena_alloc(arena, width, sizeof *values) : NULL;
    if (!values)
        return "";
    const tl_point *point = history->items, *last = point + history->count - 1;
    double start = point->time, step = (last->time - start) / (double)width;
    for (size_t i = 0; i < width; i++) {
        double end = i + 1 == width ? INFINITY : start + (double)(i + 1) * step;
        values[i] = point < last && point[1].time < end ? point[1].value : point->value;
        for (; point < last && point[1].time < end; point++)
            values[i] = TL_MAX(values[i], point[1].value);
    }
    return tl_sparkline(arena, values, width, ascii);
}

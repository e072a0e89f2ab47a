#include "runtime/span/readings.h"

#include "runtime/process/own_stack.h"
#include "runtime/span/setup.h"
#include <string.h>

bool tl_readings_open(tl_span_thread *thread)
{
    if (thread->columns == 1)
        return true;
    const tl_meter_options options = {.skipped = TL_SOURCE_BIT(TL_FROM_CLOCK)};
    size_t count = thread->setup->metrics.count;
    tl_arena *arena = &thread->arena;
    thread->now = tl_arena_alloc(arena, count, sizeof(tl_raw));
    thread->own_begin = tl_arena_alloc(arena, count, sizeof(tl_raw));
    thread->sum = tl_arena_alloc(arena, count, sizeof(tl_raw));
    thread->values = tl_arena_alloc(arena, count, sizeof(tally_value));
    thread->readings = tl_arena_alloc(arena, thread->columns, sizeof(tl_reading));
    thread->meter_hidden = tl_arena_alloc(arena, thread->columns, sizeof(int64_t));
    thread->begins = tl_arena_alloc(arena, (TL_MOST_DEPTH + 2) * count, sizeof(tl_raw));
    thread->open_columns =
        tl_arena_alloc(arena, (TL_MOST_DEPTH + 2) * thread->columns, sizeof(tl_open_column));
    thread->meter = arena->failed ? NULL : tl_meter_create(thread->setup->list, &options, NULL);
    return thread->meter;
}

static tl_raw *begins_of(const tl_span_thread *thread, const tl_open_span *frame)
{
    return thread->begins + (size_t)(frame - thread->base) * thread->setup->metrics.count;
}

static tl_open_column *open_columns_of(const tl_span_thread *thread, const tl_open_span *frame)
{
    return thread->open_columns + (size_t)(frame - thread->base) * thread->columns;
}

void tl_readings_touch(tl_span_thread *thread, const tl_open_span *frame)
{
    if (thread->meter) {
        memset(begins_of(thread, frame), 0, thread->setup->metrics.count * sizeof(tl_raw));
        memset(open_columns_of(thread, frame), 0, thread->columns * sizeof(tl_open_column));
    }
}

/* Every reading restarts a peak's mark, so its `high` belongs to the span that was innermost. */
static void credit_peaks(const tl_span_thread *thread, const tl_raw *reading,
                         tl_open_column *open_columns)
{
    for (unsigned c = 1; c < thread->columns; c++) {
        int64_t high = reading[thread->setup->column[c].index].high;
        open_columns[c].own_high = TL_MAX(open_columns[c].own_high, high);
        open_columns[c].high = TL_MAX(open_columns[c].high, high);
    }
}

/* The quick path only counts the calls that sampling skips, so their cost is added here. */
static int64_t hidden_now(const tl_span_thread *thread, unsigned column)
{
    int64_t each = thread->calibration->costs[column][TL_SCOPED][TL_SKIPPED].outer;
    return thread->meter_hidden[column] + (int64_t)thread->skipped * each;
}

void tl_readings_begin(tl_span_thread *thread, const tl_open_span *frame, tl_form form)
{
    tl_open_column *open_columns = open_columns_of(thread, frame);
    for (unsigned c = 1; c < thread->columns; c++) {
        const tl_overhead *cost = &thread->calibration->costs[c][form][TL_GENERAL];
        thread->meter_hidden[c] += cost->outer;
        open_columns[c] =
            (tl_open_column){hidden_now(thread, c) - cost->inner, 0, INT64_MIN, INT64_MIN};
    }
    tl_raw *begins = begins_of(thread, frame);
    tl_meter_begin(thread->meter, begins);
    if (thread->setup->has_peak)
        credit_peaks(thread, begins, open_columns_of(thread, frame - 1));
}

static void find_values(tl_span_thread *thread, const tl_raw *begins)
{
    size_t count = thread->setup->metrics.count;
    memset(thread->sum, 0, count * sizeof(tl_raw));
    tl_meter_add(thread->meter, begins, thread->now, thread->sum);
    tl_meter_values(thread->meter, thread->sum, thread->values, count);
}

void tl_readings_end(tl_span_thread *thread, const tl_open_span *frame)
{
    if (thread->setup->has_peak) {
        tl_meter_begin(thread->meter, thread->now);
        credit_peaks(thread, thread->now, open_columns_of(thread, frame));
    } else {
        tl_meter_end(thread->meter, thread->now);
    }
    find_values(thread, begins_of(thread, frame));
}

static int64_t hidden_since(const tl_span_thread *thread, const tl_open_column *open,
                            unsigned column)
{
    /* The shift rounds down even below 0, where what a task brought with it can put this. */
    return (hidden_now(thread, column) - open->hidden + TL_FINE / 2) >> __builtin_ctz(TL_FINE);
}

tl_reading tl_readings_get(tl_span_thread *thread, const tl_open_span *frame, unsigned column)
{
    const tl_setup_column *about = &thread->setup->column[column];
    const tally_value *value = &thread->values[about->index];
    tl_open_column *open = &open_columns_of(thread, frame)[column],
                   *parent = open - thread->columns;
    int64_t whole = (int64_t)value->value;
    if (value->quality == TALLY_MISSING)
        return (tl_reading){TL_NO_VALUE, 0, 0, tl_meter_why(thread->meter, about->index)};
    if (about->level)
        return (tl_reading){whole, whole, value->coverage, NULL};
    if (about->peak) {
        int64_t start = (int64_t)begins_of(thread, frame)[about->index].value;
        parent->high = TL_MAX(parent->high, open->high);
        return (tl_reading){TL_MAX(open->high - start, 0), TL_MAX(open->own_high - start, 0), 1,
                            NULL};
    }
    whole = TL_MAX(whole - hidden_since(thread, open, column), open->children);
    if (tl_weight(frame) == tl_weight(frame - 1))
        parent->children += whole;
    return (tl_reading){whole, whole - open->children, value->coverage, NULL};
}

tl_parked_figure tl_readings_park(tl_span_thread *thread, const tl_open_span *frame,
                                  unsigned column)
{
    const tl_setup_column *about = &thread->setup->column[column];
    const tally_value *value = &thread->values[about->index];
    const tl_open_column *open = &open_columns_of(thread, frame)[column];
    if (value->quality == TALLY_MISSING)
        return (tl_parked_figure){.whole = TL_NO_VALUE};
    if (about->peak) {
        tl_reading rise = tl_readings_get(thread, frame, column);
        uint64_t start = begins_of(thread, frame)[about->index].value;
        return (tl_parked_figure){rise.value, (int64_t)(thread->now[about->index].value - start),
                                  rise.self};
    }
    int64_t whole = (int64_t)value->value - hidden_since(thread, open, column);
    return (tl_parked_figure){.whole = TL_MAX(whole, 0), .children = open->children};
}

void tl_readings_unpark(tl_span_thread *thread, const tl_open_span *frame, unsigned column,
                        const tl_parked_figure *figure)
{
    const tl_setup_column *about = &thread->setup->column[column];
    tl_raw *begin = &begins_of(thread, frame)[about->index];
    tl_open_column *open = &open_columns_of(thread, frame)[column];
    if (figure->whole == TL_NO_VALUE) {
        begin->lapses--; /* a part is missing, so the whole is */
    } else if (!about->peak) {
        open->hidden += figure->whole * TL_FINE;
        open->children = figure->children;
    } else if (!about->level) {
        begin->value -= (uint64_t)figure->children;
        open->high = (int64_t)begin->value + figure->whole;
        open->own_high = (int64_t)begin->value + figure->self;
    }
}

void tl_readings_hide(tl_span_thread *thread, const tl_open_span *floor)
{
    tl_readings_end(thread, floor);
    for (unsigned c = 1; c < thread->columns; c++) {
        if (thread->setup->column[c].peak)
            continue;
        int64_t whole = tl_readings_park(thread, floor, c).whole;
        thread->meter_hidden[c] += TL_MAX(whole, 0) * TL_FINE;
    }
}

void tl_own_work_begin(tl_span_thread *thread)
{
    if (!thread || thread->own_depth++)
        return;
    thread->own_start = tl_thread_time(thread);
    if (thread->meter)
        tl_meter_end(thread->meter, thread->own_begin);
}

void tl_own_work_end(tl_span_thread *thread)
{
    if (!thread || --thread->own_depth)
        return;
    if (thread->meter) {
        tl_meter_end(thread->meter, thread->now);
        find_values(thread, thread->own_begin);
    }
    for (unsigned c = 1; c < thread->columns; c++) {
        const tl_setup_column *about = &thread->setup->column[c];
        if (about->disturbed || (thread->paused && !about->peak))
            thread->meter_hidden[c] += (int64_t)thread->values[about->index].value * TL_FINE +
                                       thread->calibration->bracket[c];
    }
    int64_t took = (int64_t)(tl_thread_time(thread) - thread->own_start);
    TL_ADD(thread->hidden, (uint64_t)TL_MAX(took, 0));
}

typedef struct slow_work {
    tl_span_thread *thread;
    void (*function)(void *);
    void *argument;
} slow_work;

static void work_unseen(void *argument)
{
    const slow_work *work = argument;
    tl_own_work_begin(work->thread);
    work->function(work->argument);
    tl_own_work_end(work->thread);
}

/* Reading a meter needs our stack too, so only the time of the switch itself can be hidden. */
void tl_run_aside(tl_span_thread *thread, void (*function)(void *), void *argument)
{
    bool hides = thread && !thread->own_depth;
    uint64_t start = hides ? tl_thread_time(thread) - TL_GET(thread->hidden) : 0;
    if (!tl_on_own_stack(TL_STACK_USUAL, work_unseen, &(slow_work){thread, function, argument}))
        tl_span_troubles[TL_OUT_OF_MEMORY] = true;
    if (hides)
        TL_SET(thread->hidden, tl_thread_time(thread) - start);
}

typedef struct thread_allocation {
    tl_arena *arena;
    size_t count, size;
    void *memory;
} thread_allocation;

static void allocate(void *argument)
{
    thread_allocation *a = argument;
    a->memory = tl_arena_alloc(a->arena, a->count, a->size);
    if (a->memory)
        memset(a->memory, 0, a->count * a->size);
}

/* This comes at the end of the deepest chains of calls, where there is no room to read a meter. */
void *tl_thread_alloc(tl_span_thread *thread, size_t count, size_t size)
{
    thread_allocation a = {&thread->arena, count, size, NULL};
    if (thread->meter && !thread->own_depth)
        tl_run_aside(thread, allocate, &a);
    else
        work_unseen(&(slow_work){thread, allocate, &a});
    if (!a.memory)
        tl_span_troubles[TL_OUT_OF_MEMORY] = true;
    return a.memory;
}

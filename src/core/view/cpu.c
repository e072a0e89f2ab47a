/* The sections of CPU samples, by function and by span. */
#include "core/base/index.h"
#include "core/base/strings.h"
#include "core/view/frames.h"
#include "core/view/sampled_threads.h"
#include "core/view/text.h"
#include <math.h>
#include <string.h>

enum { USUAL_LIMIT = 15, ENOUGH_SAMPLES = 100 };

/* The time in one function or span. */
typedef struct sampled_time {
    tl_run_frame frame; /* of a span, only `function` */
    double self, total;
    const tl_run_site *counted; /* a function that recurs in a stack has its time once */
    bool has_namesake;          /* in its own module */
} sampled_time;

typedef struct sampled_times {
    tl_index names;
    TL_LIST(sampled_time) all;
} sampled_times;

/* Functions of one name are numbered in the index, in the order that they come. */
static void charge(sampled_times *times, const tl_run_frame *frame, const tl_run_site *stack,
                   bool is_innermost)
{
    double time = stack->time > 0 ? stack->time : 0;
    bool has_namesake = false;
    sampled_time *sum;
    for (uint64_t number = 0;
         (sum = TL_INDEXED(&times->names, &times->all, frame->function, number)); number++) {
        if (!sum->counted || tl_frame_compare_functions(&sum->frame, frame) == 0) {
            *sum = (sampled_time){*frame, sum->self + (is_innermost ? time : 0),
                                  sum->total + (sum->counted == stack ? 0 : time), stack,
                                  sum->has_namesake || has_namesake};
            return;
        }
        if (tl_compare_text(sum->frame.module, frame->module) == 0)
            has_namesake = sum->has_namesake = true;
    }
}

static int by_time(const void *left, const void *right, TL_UNUSED const void *context)
{
    const sampled_time *a = left, *b = right;
    int order = a->self != b->self ? TL_ORDER(b->self, a->self) : TL_ORDER(b->total, a->total);
    return order ? order : tl_frame_compare_functions(&a->frame, &b->frame);
}

static void put_times(tl_printer *printer, const tl_section *section, const char *heading,
                      bool with_callees)
{
    enum { SELF = TL_STAT_SELF | TL_UNLESS_ZERO };
    const tl_layout_column columns[] = {
        {"self", TL_METRIC_CPU_TIME, SELF},
        {"share", TL_METRIC_CPU_TIME, SELF | TL_AS_SHARE | TL_UNMARKED},
        {with_callees ? "with callees" : NULL, TL_METRIC_CPU_TIME, TL_AS_SHARE},
        {"module", "module", TL_WORDS},
        {0}};
    tl_text_section(printer, section, &(tl_layout){heading, columns, .limit = USUAL_LIMIT});
    tl_printer_gap(printer);
}

static void put_functions(tl_printer *printer, const tl_section *section)
{
    const tl_run_cpu *cpu = section->run->stacks.cpu;
    tl_printer_gap(printer);
    tl_printer_line(printer, TL_BOLD, 0, "CPU: %s in %s sample%s, on %llu thread%s (%s, %s):",
                    tl_scaled(cpu->time, "ns").text, tl_in_full((double)cpu->samples, "count").text,
                    tl_plural(cpu->samples), (unsigned long long)cpu->threads,
                    tl_plural(cpu->threads), cpu->source ? cpu->source : "unknown source",
                    cpu->scope ? cpu->scope : "unknown scope");
    if (cpu->samples < ENOUGH_SAMPLES)
        tl_printer_line(printer, TL_DIM, 0,
                        "That is too few to rely on: run for longer, or raise --hz.");
    put_times(printer, section, "function", true);
}

static void put_spans(tl_printer *printer, const tl_section *section)
{
    put_times(printer, section, "innermost span", false);
}

static void put_missing(tl_printer *printer, const tl_section *section)
{
    tl_printer_gap(printer);
    tl_printer_line(printer, TL_YELLOW, 0, "CPU samples: missing, because %s.",
                    section->run->stacks.cpu->missing);
}

static void add_times(tl_report *report, const tl_section_kind *kind, sampled_times *times,
                      bool of_functions)
{
    const tl_run_cpu *cpu = report->run->stacks.cpu;
    tl_arena *arena = report->arena;
    tl_section *section = tl_section_add(report, kind, times->all.count);
    section->note =
        tl_arena_format(arena, "Estimated from %llu samples.", (unsigned long long)cpu->samples);
    TL_SORT(arena, &times->all, by_time);
    tl_strings names = {0};
    TL_EACH(time, &times->all)
        TL_APPEND(arena, &names, time->frame.function);
    if (of_functions)
        tl_shorten_functions(arena, &names);
    for (size_t i = 0; i < TL_MIN(names.count, times->all.count); i++) {
        const sampled_time *time = &times->all.items[i];
        const tl_run_frame *frame = &time->frame;
        const char *name = names.items[i];
        tl_section_row *row = tl_row_add(section, name, NULL);
        row->detail = frame->module;
        if (strcmp(name, frame->function) != 0)
            row->detail = tl_joined(arena, row->detail, ": ", frame->function);
        const char *file = frame->start_file ? frame->start_file : frame->file;
        if (time->has_namesake && frame->start_line)
            row->name = tl_arena_format(arena, "%s (%s)", name,
                                        tl_source_place(arena, file, frame->start_line));
        tl_section_entry *entry =
            tl_row_set(section, TL_METRIC_CPU_TIME, "ns", TL_RUNNING_TOTAL, time->total);
        tl_entry_set(entry, TL_STAT_SELF, time->self);
        entry->estimated = TL_BIT(TL_STAT_VALUE) | TL_BIT(TL_STAT_SELF);
        tl_row_set_text(section, "module", TL_DIM,
                        tl_arena_format(arena, "%.30s", frame->module ? frame->module : ""));
    }
    TL_EACH(column, &section->columns)
        column->whole = cpu->time;
}

void tl_report_add_cpu(tl_report *report)
{
    static const tl_section_kind missing = {"cpu", "CPU samples", "cpu", TL_ONE_ROW, put_missing},
                                 by_function = {"sampled-function", "CPU samples", "function",
                                                TL_LONG_TAIL, put_functions},
                                 by_span = {"sampled-span", "CPU samples by span", "span",
                                            TL_LONG_TAIL, put_spans};
    const tl_run_cpu *cpu = report->run->stacks.cpu;
    if (!cpu)
        return;
    if (cpu->missing) {
        tl_section *section = tl_section_add(report, &missing, 1);
        tl_row_add(section, "cpu", cpu);
        tl_row_set(section, TL_METRIC_CPU_TIME, "ns", TL_RUNNING_TOTAL, NAN)->note = cpu->missing;
        return;
    }
    sampled_times functions = {.names.arena = report->arena}, spans = functions;
    bool any_span = false;
    TL_EACH(stack, &cpu->stacks) {
        TL_EACH(frame, &stack->frames)
            charge(&functions, frame, stack, frame == stack->frames.items);
        charge(&spans, &(tl_run_frame){.function = stack->span ? stack->span : "(no span)"}, stack,
               true);
        any_span |= stack->span != NULL;
    }
    add_times(report, &by_function, &functions, true);
    if (any_span)
        add_times(report, &by_span, &spans, false);
    tl_report_add_sampled_threads(report, cpu);
}

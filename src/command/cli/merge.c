/* tally merge */
#include "command/cli/commands.h"
#include "command/load/read.h"
#include "core/base/file.h"
#include "core/json/write.h"
#include "core/run/merge/combine.h"
#include "core/view/text.h"

typedef struct merge_options {
    const char *out, *label;
} merge_options;

static const tl_flag flags[] = {
    TL_FLAG(merge_options, "out", TEXT, out, "FILE", "save the merged run there"),
    TL_FLAG(merge_options, "label", TEXT, label, "TEXT", "a note to keep with it"),
    {0},
};

static int save(const tl_run *merged, const char *path, tally_error *err)
{
    tl_text json = {0};
    tl_json_write(&json, &tl_run_shape, merged);
    int status = json.length > TL_LARGEST_RUN
                     ? tl_fail(err, EFBIG,
                               "the merged run is larger than the %d MiB that tally reads; merge "
                               "fewer runs",
                               TL_LARGEST_RUN >> 20)
                     : tl_file_save(path, &json, 0666, err);
    tl_text_free(&json);
    return status;
}

static void summarise(const tl_run *merged, int fd)
{
    tl_printer printer = tl_printer_for(fd);
    tl_report report = {&printer.scratch, merged, .view = &(tl_view){0}};
    tl_report_add_parts(&report);
    tl_sections_text(&printer, &report);
    TL_EACH(warning, &merged->warnings)
        tl_printer_line(&printer, TL_YELLOW, 0, "Warning: %s", *warning);
    tl_printer_flush(&printer, fd);
}

static int combine(const merge_options *options, tl_merge_input *inputs, size_t count,
                   tally_error *err)
{
    tl_run merged;
    int status = tl_combine(&merged, inputs, count, err);
    merged.label = options->label ? options->label : merged.label;
    status = status ? status : save(&merged, options->out, err);
    if (!status)
        summarise(&merged, tl_descriptor_beside(options->out));
    tl_run_free(&merged);
    return status;
}

static int merge(void *ctx, const tl_arguments *arguments, tally_error *err)
{
    const merge_options *options = ctx;
    if (!options->out)
        return tl_fail(err, EINVAL, "say where the result goes: --out FILE");
    tl_arena arena = {0};
    size_t count = arguments->words.count, loaded = 0;
    tl_merge_input *inputs = tl_arena_alloc(&arena, count, sizeof *inputs);
    int status = inputs ? tl_file_check_writable(options->out, err) : tl_no_memory(err);
    for (; !status && loaded < count; loaded++) {
        inputs[loaded].path = arguments->words.items[loaded];
        status = tl_run_load(inputs[loaded].path, &inputs[loaded].run, err);
    }
    status = status ? status : combine(options, inputs, count, err);
    while (loaded--)
        tl_run_free(&inputs[loaded].run);
    tl_arena_free(&arena);
    return status;
}

const tl_command tl_merge_command = {
    .name = "merge",
    .summary = "Combine the runs of many processes or machines",
    .usage = "RUN... --out FILE",
    .details = "Totals and histograms are added, and a benchmark's workers are pooled.\n"
               "The order of the runs makes no difference.",
    .flags = flags,
    .may_replace_input = true,
    .options_size = sizeof(merge_options),
    .least_words = 1,
    .most_words = SIZE_MAX,
    .run = merge};

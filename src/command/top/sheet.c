#include "command/top/sheet.h"

#include "core/base/strings.h"
#include <math.h>

static uint64_t mix(uint64_t hash, const char *text)
{
    return tl_hash_bytes(hash, text, strlen(text) + 1);
}

void tl_sheet_section(tl_sheet *sheet, const char *title, const tl_heading *headings)
{
    TL_APPEND(sheet->arena, &sheet->sections, {.title = title, .headings = headings});
}

void tl_section_add(tl_sheet *sheet, tl_sheet_row row)
{
    if (sheet->arena->failed)
        return;
    tl_section *section = &sheet->sections.items[sheet->sections.count - 1];
    uint64_t above = row.parent ? section->rows.items[row.parent - 1].key : mix(1, section->title);
    row.key = mix(above + row.id, row.name) | 1;
    TL_APPEND(sheet->arena, &section->rows, row);
}

double tl_sheet_time(const tl_sheet *sheet)
{
    return tl_run_total(sheet->run, "time") -
           (sheet->earlier ? tl_run_total(sheet->earlier, "time") : 0);
}

double tl_sheet_share(const tl_sheet *sheet, double now, double before)
{
    double time = tl_sheet_time(sheet);
    return time > 0 ? (before > now ? 0 : now - (isnan(before) ? 0 : before)) / time : NAN;
}

double tl_sheet_rate(const tl_sheet *sheet, double now, double before)
{
    return tl_sheet_share(sheet, now, before) * 1e9;
}

double tl_quantile_since(tl_arena *arena, const tl_histogram *now, const tl_histogram *before,
                         double share)
{
    tl_histogram since = {0};
    size_t at = 0, count = before ? before->count : 0;
    TL_EACH(bucket, now) {
        while (at < count && before->items[at].index < bucket->index)
            at++;
        uint64_t old =
            at < count && before->items[at].index == bucket->index ? before->items[at].count : 0;
        if (bucket->count > old)
            TL_APPEND(arena, &since, {bucket->index, bucket->count - old});
    }
    return tl_histogram_quantile(&since, share);
}

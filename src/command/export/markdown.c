/* GitHub's Markdown: a table for each section. */
#include "command/export/comparison.h"
#include "command/export/formats.h"
#include "command/export/put.h"
#include "core/view/names.h"

enum { USUAL_ROWS = 50, USUAL_BREAKDOWN_ROWS = 10, DEEPEST_INDENT = 16, LONGEST_DETAIL = 160 };

/* Only the leading metric has room for all its statistics. An interval shares its value's cell. */
static bool has_cell(const tl_section *section, const tl_metric_column *column, tl_statistic s)
{
    bool leads = column < section->columns.items + 2 || !(column->known & TL_BIT(TL_STAT_VALUE));
    bool is_minor = s == TL_STAT_P90 || (s == TL_STAT_MIN && column->known & TL_BIT(TL_STAT_VALUE));
    if (s == TL_STAT_LOW || s == TL_STAT_HIGH || is_minor)
        return false;
    return column->known & TL_BIT(s) && (s == TL_STAT_VALUE || leads);
}

static void put_headings(tl_text *out, const tl_section *section)
{
    size_t count = 0;
    tl_markdown_put(out, "\n| ", section->kind->name, " |");
    TL_EACH(column, &section->columns) {
        for (tl_statistic s = 0; s < TL_EXPORTED_STATISTICS; s++) {
            if (!has_cell(section, column, s))
                continue;
            tl_markdown_put(out, " ", column->metric, s ? " " : "");
            tl_text_format(out, "%s |", s ? tl_statistic_names[s] : "");
            count++;
        }
    }
    tl_text_put(out, "\n|---|");
    while (count--)
        tl_text_put(out, "--:|");
    tl_text_put(out, "\n");
}

static void put_cell(tl_text *out, const tl_section_entry *entry, tl_statistic s, const char *unit)
{
    tl_markdown_put(out, " ", entry->present ? tl_entry_shown(entry, s, unit).text : "", "");
    if (s == TL_STAT_VALUE && tl_entry_get(entry, TL_STAT_LOW) < tl_entry_get(entry, TL_STAT_HIGH))
        tl_text_format(out, " (%s to %s)", tl_entry_shown(entry, TL_STAT_LOW, unit).text,
                       tl_entry_shown(entry, TL_STAT_HIGH, unit).text);
    tl_text_put(out, " |");
}

static void put_row(tl_printer *printer, const tl_section *section, tl_listed listed)
{
    tl_text *out = &printer->text;
    const tl_section_row *row = &section->rows[listed.row];
    tl_text_put(out, "| ");
    for (size_t i = 0; i < listed.depth && i < DEEPEST_INDENT; i++)
        tl_text_put(out, "&emsp;");
    tl_markdown_text(out, row->name);
    if (row->detail)
        tl_markdown_put(out, "<br><sub>",
                        tl_shortened(&printer->scratch, row->detail, LONGEST_DETAIL), "</sub>");
    if (row->note)
        tl_markdown_put(out, row->failed ? "<br>❌ " : "<br>", row->note, "");
    tl_text_put(out, " |");
    TL_EACH(column, &section->columns)
        for (tl_statistic s = 0; s < TL_EXPORTED_STATISTICS; s++)
            if (has_cell(section, column, s))
                put_cell(out, &column->entries[listed.row], s,
                         tl_unit_of(section, column, listed.row));
    tl_text_put(out, "\n");
}

static void put_gaps(tl_text *out, const tl_section *section)
{
    TL_EACH(column, &section->columns) {
        const char *why = NULL;
        for (size_t i = 0; i < section->count && !why; i++)
            why = column->entries[i].note;
        if (why) {
            tl_markdown_put(out, "\n**Note** on ", column->metric, ": ");
            tl_markdown_put(out, "", why, "\n");
        }
    }
}

static void put_section(tl_printer *printer, const tl_section *section, size_t limit)
{
    tl_text *out = &printer->text;
    tl_text_format(out, section->within ? "\n<details><summary>%s: " : "\n#### %s\n",
                   section->kind->title);
    if (section->within) {
        /* Markdown's escapes work only outside the summary, which is raw HTML. */
        tl_put_escaped(out, section->within, "<>&@", TL_AS_ENTITY);
        tl_text_put(out, "</summary>\n");
    }
    if (section->note)
        tl_markdown_put(out, "\n", section->note, "\n");
    size_t usual = section->within ? USUAL_BREAKDOWN_ROWS : USUAL_ROWS;
    if (section->kind->traits & TL_NEVER_CUT)
        usual = section->count;
    tl_listing listing = tl_section_list(section, limit ? limit : usual);
    put_headings(out, section);
    TL_EACH(listed, &listing)
        put_row(printer, section, *listed);
    if (listing.count < section->count)
        tl_text_format(out, "\nAnd %zu more, which `--limit` shows.\n",
                       section->count - listing.count);
    put_gaps(out, section);
    tl_text_put(out, section->within ? "\n</details>\n" : "");
}

static int write_run(tl_printer *printer, const tl_export *export)
{
    tl_report report = tl_report_of(&printer->scratch, export->run, NULL);
    tl_text *out = &printer->text;
    const tl_run *run = report.run;
    tl_markdown_put(out, "### ", tl_run_title(run), "");
    if (run->label)
        tl_markdown_put(out, " (", run->label, ")");
    tl_text_put(out, "\n");
    if (run->machine && run->machine->cpu)
        tl_markdown_put(out, "\nOn ", run->machine->cpu, ".\n");
    TL_EACH(warning, &run->warnings)
        tl_markdown_put(out, "\n**Warning:** ", *warning, "\n");
    tl_strings findings = tl_find_bottlenecks(&printer->scratch, run);
    TL_EACH(finding, &findings)
        tl_markdown_put(out, "\n> ", *finding, "\n");
    TL_EACH(section, &report.sections)
        if (section->count)
            put_section(printer, section, export->view->limit);
    bool listed = false;
    TL_EACH(metric, &run->metrics) {
        if (!metric->scope && !metric->missing)
            continue;
        tl_text_put(out, listed ? "" : "\n#### What the metrics cover\n\n");
        tl_markdown_put(out, "- **Metric** ", metric->name,
                        metric->missing ? " is missing: " : ": ");
        tl_markdown_put(out, "", metric->missing ? metric->missing : metric->scope, "\n");
        listed = true;
    }
    return 0;
}

const tl_export_format tl_export_as_markdown = {"markdown", ".md", TL_TAKES_LIMIT, write_run,
                                                tl_comparison_markdown};

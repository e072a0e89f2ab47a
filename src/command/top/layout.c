#include "command/top/layout.h"

#include "core/base/format.h"
#include <math.h>
#include <string.h>

enum { CELL = 10, WIDEST_NAME = 40, DEEPEST_INDENT = 10 };

/* One panel being laid out. */
typedef struct panel_lines {
    tl_printer *printer;
    const tl_panel *panel;
    const tl_choices *choices;
    const tl_trends *trends;
    size_t name_width;
    bool ascii;
    unsigned columns; /* a bit for each that is shown */
} panel_lines;

int tl_next_sort(const tl_screen_tab *tab, int sort, int step)
{
    enum { CHOICES = TL_PANEL_COLUMNS + 1 };
    unsigned filled = 0;
    TL_EACH(panel, &tab->panels)
        filled |= panel->filled;
    do
        sort = (sort + 1 + step + CHOICES) % CHOICES - 1;
    while (sort != TL_BY_ROW_NAME && !(filled >> sort & 1));
    return sort;
}

static size_t fold_slot(const tl_choices *choices, uint64_t key)
{
    size_t at = 0;
    while (at < TL_MOST_FOLDS && choices->folds[at] != key)
        at++;
    return at;
}

void tl_toggle_fold(tl_choices *choices, uint64_t key)
{
    size_t at = fold_slot(choices, key);
    if (at < TL_MOST_FOLDS)
        choices->folds[at] = 0;
    else
        choices->folds[fold_slot(choices, 0) % TL_MOST_FOLDS] = key;
}

/* A filter keeps the rows that match, with their ancestors and descendants. */
static tl_listing list_rows(const panel_lines *l)
{
    tl_section sorted = *l->panel->section;
    int sort = l->choices->sort, sign = l->choices->reversed ? -1 : 1;
    bool *wanted = tl_arena_alloc(sorted.arena, sorted.count, sizeof *wanted);
    sorted.ranks = tl_arena_alloc(sorted.arena, sorted.count, sizeof *sorted.ranks);
    sorted.listed_by_rank = true;
    sorted.by_name = sign;
    if (!wanted || !sorted.ranks)
        return (tl_listing){0};
    for (size_t i = 0; i < sorted.count; i++) {
        int64_t parent = sorted.rows[i].parent;
        wanted[i] = (parent >= 0 && wanted[parent]) ||
                    strcasestr(l->panel->rows[i].name, l->choices->filter);
        sorted.ranks[i] = sort == TL_BY_ROW_NAME ? 0 : sign * l->panel->rows[i].values[sort];
    }
    for (size_t i = sorted.count; i-- > 0;)
        if (wanted[i] && sorted.rows[i].parent >= 0)
            wanted[sorted.rows[i].parent] = true;
    tl_listing listing = tl_section_list(&sorted, SIZE_MAX);
    TL_KEEP(listed, &listing, wanted[listed->row]);
    return listing;
}

/* The sorted column is the last to go. */
static void choose_columns(panel_lines *l, size_t width)
{
    size_t room = width - TL_MIN(width, l->name_width + 1 + TL_TREND_LENGTH),
           fit = TL_MAX(room / CELL, 1);
    for (int c = -1; fit && c < TL_PANEL_COLUMNS; c++) {
        int column = c < 0 ? l->choices->sort : c;
        if (column >= 0 && (l->panel->filled & ~l->columns) >> column & 1) {
            l->columns |= 1U << column;
            fit--;
        }
    }
}

static void put_cell(tl_text *line, const char *text, size_t width, bool to_left)
{
    size_t used = width, length = tl_fit(text, &used);
    tl_text_repeat(line, ' ', to_left ? 0 : width - used);
    tl_text_add(line, text, length);
    tl_text_repeat(line, ' ', to_left ? width - used : 0);
}

static tl_shown figure_at(const tl_panel *panel, size_t row, int column)
{
    const tl_layout_column *shown = &panel->layout->columns[column];
    const tl_section *section = panel->section;
    double value = panel->rows[row].values[column];
    const char *unit = tl_unit_of(section, tl_column_of(section, shown->metric), row);
    tl_shown figure = tl_scaled(value, shown->style & TL_SHARE_OF_TIME ? "share" : unit);
    if (shown->style & TL_AS_GIVEN && strlen((figure = tl_as_given(value)).text) >= CELL)
        tl_format(figure.text, sizeof figure.text, "%.3g", value);
    unsigned estimated = tl_entry_of(section, shown->metric, row)->estimated;
    if (isnan(value))
        return (tl_shown){""};
    return tl_marked(figure, estimated & TL_BIT(shown->style & TL_STATISTIC_BITS));
}

static const char *heading_of(const panel_lines *l, const char *text, int column)
{
    return column != l->choices->sort ? text
                                      : tl_arena_format(&l->printer->scratch, "%s%s", text,
                                                        l->choices->reversed ? "^" : "*");
}

/* A NULL row gives the headings. */
static tl_screen_line line_of(const panel_lines *l, const tl_panel_row *row, const char *label)
{
    tl_arena *arena = &l->printer->scratch;
    const tl_panel *panel = l->panel;
    size_t number = row ? (size_t)(row - panel->rows) : 0;
    tl_text line = {0};
    put_cell(&line, label, l->name_width, true);
    for (int c = 0; l->columns >> c; c++)
        if (l->columns >> c & 1)
            put_cell(&line,
                     row ? figure_at(panel, number, c).text
                         : heading_of(l, panel->layout->columns[c].heading, c),
                     CELL, false);
    const char *status = tl_entry_of(panel->section, "status", number)->text;
    status = status ? status : tl_entry_of(panel->section, "call", number)->text;
    if (row && status)
        tl_text_format(&line, " %-9s", tl_printer_visible(l->printer, status));
    const tl_trend *trend = row ? tl_trend_of(l->trends, row->key) : NULL;
    const char *bars = trend ? tl_sparkline(arena, trend->values, TL_TREND_LENGTH, l->ascii) : "";
    tl_text_format(&line, " %s", bars + strspn(bars, " "));
    tl_screen_line result = {tl_arena_copy(arena, tl_text_string(&line)), panel, row, !row};
    tl_text_free(&line);
    return result;
}

static void add_rows(const panel_lines *l, const tl_listing *listing, tl_lines *lines)
{
    tl_arena *arena = &l->printer->scratch;
    size_t deepest = SIZE_MAX; /* less, inside a folded row */
    TL_EACH(listed, listing) {
        if (listed->depth > deepest)
            continue;
        const tl_panel_row *row = &l->panel->rows[listed->row];
        bool folded = fold_slot(l->choices, row->key) < TL_MOST_FOLDS;
        bool has_children =
            listed + 1 < listing->items + listing->count && listed[1].depth > listed->depth;
        const char *mark = folded ? "+ " : "- ";
        const char *label =
            tl_arena_format(arena, "%*s%s%s", 2 * (int)TL_MIN(listed->depth, DEEPEST_INDENT), "",
                            has_children ? mark : "  ", tl_printer_visible(l->printer, row->name));
        TL_APPEND(arena, lines, line_of(l, row, label));
        deepest = folded ? listed->depth : SIZE_MAX;
    }
}

static size_t name_width(const tl_screen_tab *tab, size_t width)
{
    size_t widest = CELL + CELL / 2;
    TL_EACH(panel, &tab->panels) {
        const tl_section_row *rows = panel->section->rows;
        for (size_t i = 0; i < panel->section->count; i++) {
            size_t indent = 2;
            for (int64_t up = rows[i].parent; up >= 0 && indent < WIDEST_NAME; up = rows[up].parent)
                indent += 2;
            widest = TL_MAX(widest, indent + strlen(panel->rows[i].name));
        }
    }
    return TL_MIN(TL_MIN(widest + 1, WIDEST_NAME), width * 2 / 5 + 1);
}

void tl_layout_note(tl_printer *printer, tl_lines *lines, const char *text, size_t width)
{
    text = tl_printer_visible(printer, text);
    while (*text && !printer->scratch.failed) {
        size_t length = strlen(text);
        const char *space = length > width ? tl_last_space(text, width) : NULL;
        length = space ? (size_t)(space - text) + 1 : length;
        TL_APPEND(&printer->scratch, lines,
                  {.text = tl_arena_format(&printer->scratch, "%.*s", (int)length, text)});
        text += length;
    }
}

tl_lines tl_lay_out_tab(tl_printer *printer, const tl_screen_tab *tab, const tl_choices *choices,
                        const tl_trends *trends, size_t width, bool ascii)
{
    tl_lines lines = {0};
    size_t names = name_width(tab, width);
    TL_EACH(panel, &tab->panels) {
        panel_lines l = {printer, panel, choices, trends, names, ascii, 0};
        tl_listing listing = list_rows(&l);
        if (!listing.count)
            continue;
        choose_columns(&l, width);
        TL_APPEND(&printer->scratch, &lines,
                  line_of(&l, NULL, heading_of(&l, panel->layout->title, TL_BY_ROW_NAME)));
        add_rows(&l, &listing, &lines);
        TL_APPEND(&printer->scratch, &lines, {.text = ""});
    }
    if (!lines.count && choices->filter[0])
        tl_layout_note(printer, &lines, "Nothing matches the filter; Esc clears it.", width);
    TL_EACH(note, &tab->notes)
        tl_layout_note(printer, &lines, *note, width);
    return lines;
}

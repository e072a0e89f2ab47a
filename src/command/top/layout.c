#include "command/top/layout.h"

#include "core/base/format.h"
#include "core/base/strings.h"
#include "core/view/text_flow.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { CELL = 10, WIDEST_NAME = 40, DEEPEST_INDENT = 10 };

/* One section being laid out. Rows are numbered from 1, and 0 is the parent of the roots. */
typedef struct layout {
    tl_page *page;
    const tl_section *section;
    const tl_choices *choices;
    struct link {
        size_t first_child, next, depth;
        bool matches, wanted;
    } * links;
    unsigned columns; /* a bit for each that is shown */
    size_t name_width;
} layout;

static const tl_sheet_row *row_at(const layout *l, size_t number)
{
    return &l->section->rows.items[number - 1];
}

static bool has_figures(const tl_section *section, int column)
{
    for (int c = 0; c <= column; c++)
        if (!section->headings[c].text)
            return false;
    TL_EACH(row, &section->rows)
        if (!isnan(row->values[column]))
            return true;
    return false;
}

int tl_next_sort(const tl_sheet *sheet, int sort, int step)
{
    enum { CHOICES = TL_SHEET_COLUMNS + 1 };
    for (;;) {
        sort = (sort + 1 + step + CHOICES) % CHOICES - 1;
        if (sort == TL_BY_ROW_NAME)
            return sort;
        TL_EACH(section, &sheet->sections)
            if (has_figures(section, sort))
                return sort;
    }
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

/* A row's number, with what comparing needs: systems disagree on the arguments of qsort_r. */
typedef struct ranked {
    size_t number;
    const layout *layout;
} ranked;

static int in_order(const void *left, const void *right)
{
    const layout *l = ((const ranked *)left)->layout;
    const tl_sheet_row *a = row_at(l, *(const size_t *)left),
                       *b = row_at(l, *(const size_t *)right);
    int column = l->choices->sort, order = 0;
    if (column != TL_BY_ROW_NAME) {
        double x = a->values[column], y = b->values[column];
        if (!isnan(x) != !isnan(y))
            return isnan(x) ? 1 : -1;
        order = (x < y) - (x > y);
    }
    order = order ? order : strcmp(a->name, b->name);
    return l->choices->reversed ? -order : order;
}

/* A filter keeps the rows that match, with their ancestors and descendants. */
static bool link_rows(layout *l)
{
    size_t count = l->section->rows.count;
    ranked *sorted = tl_arena_alloc(&l->page->scratch, count, sizeof *sorted);
    struct link *links = l->links = tl_arena_alloc(&l->page->scratch, count + 1, sizeof *links);
    if (!sorted || !links)
        return false;
    for (size_t n = 1; n <= count; n++) {
        const struct link *parent = &links[row_at(l, n)->parent];
        links[n].depth = parent->depth + 1;
        links[n].matches = parent->matches || strcasestr(row_at(l, n)->name, l->choices->filter);
        sorted[n - 1] = (ranked){n, l};
    }
    for (size_t n = count; n; n--)
        links[row_at(l, n)->parent].wanted |= links[n].wanted |= links[n].matches;
    qsort(sorted, count, sizeof *sorted, in_order);
    for (size_t i = count; i-- > 0;) {
        struct link *own = &links[sorted[i].number],
                    *parent = &links[row_at(l, sorted[i].number)->parent];
        own->next = parent->first_child;
        parent->first_child = own->wanted ? sorted[i].number : parent->first_child;
    }
    return links->wanted;
}

static bool is_folded(const layout *l, size_t number)
{
    return fold_slot(l->choices, row_at(l, number)->key) < TL_MOST_FOLDS;
}

static size_t next_shown(const layout *l, size_t number)
{
    if (l->links[number].first_child && (!number || !is_folded(l, number)))
        return l->links[number].first_child;
    while (number && !l->links[number].next)
        number = row_at(l, number)->parent;
    return l->links[number].next;
}

static const char *label_of(const layout *l, size_t number)
{
    const struct link *link = &l->links[number];
    const char *mark = !link->first_child ? "  " : is_folded(l, number) ? "+ " : "- ";
    return tl_arena_format(&l->page->scratch, "%*s%s%s",
                           2 * (int)TL_MIN(link->depth - 1, DEEPEST_INDENT), "", mark,
                           tl_page_visible(l->page, row_at(l, number)->name));
}

/* The sorted column is the last to go. */
static void choose_columns(layout *l, size_t width)
{
    size_t room = width - TL_MIN(width, l->name_width + 1 + TL_TREND_LENGTH),
           fit = TL_MAX(room / CELL, 1);
    for (int c = -1; fit && c < TL_SHEET_COLUMNS; c++) {
        int column = c < 0 ? l->choices->sort : c;
        if (column >= 0 && !(l->columns >> column & 1) && has_figures(l->section, column)) {
            l->columns |= 1U << column;
            fit--;
        }
    }
}

static void put_cell(tl_text *line, const char *text, size_t width, bool to_left)
{
    char cut[4 * WIDEST_NAME];
    size_t length = tl_format(cut, sizeof cut, "%s", text);
    length = TL_MIN(length, sizeof cut - 1);
    while (tl_columns(cut) > width) {
        length = tl_utf8_cut(cut, length - 1);
        cut[length] = '\0';
    }
    tl_text_repeat(line, ' ', to_left ? 0 : width - tl_columns(cut));
    tl_text_put(line, cut);
    tl_text_repeat(line, ' ', to_left ? width - tl_columns(cut) : 0);
}

static tl_shown shown(double value, const char *unit)
{
    if (isnan(value) || strcmp(unit, "number") == 0) {
        tl_shown number = tl_gauge_shown(value);
        if (strlen(number.text) >= CELL)
            tl_format(number.text, sizeof number.text, "%.3g", value);
        return number;
    }
    return strcmp(unit, "share") == 0 ? tl_percent(value) : tl_scaled(value, unit);
}

static const char *heading_of(const layout *l, const char *text, int column)
{
    return column != l->choices->sort
               ? text
               : tl_arena_format(&l->page->scratch, "%s%s", text, l->choices->reversed ? "^" : "*");
}

static tl_line line_of(const layout *l, size_t number, const tl_trends *trends, bool ascii)
{
    tl_arena *arena = &l->page->scratch;
    const tl_sheet_row *row = number ? row_at(l, number) : NULL;
    tl_text line = {0};
    put_cell(&line, row ? label_of(l, number) : heading_of(l, l->section->title, TL_BY_ROW_NAME),
             l->name_width, true);
    for (int c = 0; l->columns >> c; c++) {
        const tl_heading *heading = &l->section->headings[c];
        if (l->columns >> c & 1)
            put_cell(&line,
                     row ? shown(row->values[c], heading->unit).text
                         : heading_of(l, heading->text, c),
                     CELL, false);
    }
    const tl_trend *trend = row ? tl_trend_of(trends, row->key) : NULL;
    if (row && row->remark)
        tl_text_format(&line, " %-9s", tl_page_visible(l->page, row->remark));
    const char *bars = trend ? tl_sparkline(arena, trend->values, TL_TREND_LENGTH, ascii) : "";
    tl_text_format(&line, " %s", bars + strspn(bars, " "));
    tl_line result = {tl_arena_copy(arena, tl_text_string(&line)), row, !row};
    tl_text_free(&line);
    return result;
}

static size_t name_width(const tl_sheet *sheet, size_t width)
{
    size_t widest = CELL + CELL / 2;
    TL_EACH(section, &sheet->sections)
        TL_EACH(row, &section->rows) {
            size_t indent = 2;
            for (size_t up = row->parent; up && indent < WIDEST_NAME;
                 up = section->rows.items[up - 1].parent)
                indent += 2;
            widest = TL_MAX(widest, indent + strlen(row->name));
        }
    return TL_MIN(TL_MIN(widest + 1, WIDEST_NAME), width * 2 / 5 + 1);
}

void tl_layout_note(tl_page *page, tl_lines *lines, const char *text, size_t width)
{
    text = tl_page_visible(page, text);
    while (*text && !page->scratch.failed) {
        size_t length = strlen(text);
        const char *space = length > width ? tl_last_space(text, width) : NULL;
        length = space ? (size_t)(space - text) + 1 : length;
        TL_APPEND(&page->scratch, lines,
                  {.text = tl_arena_format(&page->scratch, "%.*s", (int)length, text)});
        text += length;
    }
}

tl_lines tl_layout(tl_page *page, const tl_sheet *sheet, const tl_choices *choices,
                   const tl_trends *trends, size_t width, bool ascii)
{
    tl_lines lines = {0};
    size_t names = name_width(sheet, width);
    TL_EACH(section, &sheet->sections) {
        layout l = {page, section, choices, .name_width = names};
        if (!section->rows.count || !link_rows(&l))
            continue;
        choose_columns(&l, width);
        size_t number = 0;
        do
            TL_APPEND(&page->scratch, &lines, line_of(&l, number, trends, ascii));
        while ((number = next_shown(&l, number)));
        TL_APPEND(&page->scratch, &lines, {.text = ""});
    }
    if (!lines.count && choices->filter[0])
        tl_layout_note(page, &lines, "Nothing matches the filter; Esc clears it.", width);
    TL_EACH(note, &sheet->notes)
        tl_layout_note(page, &lines, *note, width);
    return lines;
}

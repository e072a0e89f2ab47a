#include "core/view/table.h"

#include "core/base/format.h"

enum { GUTTER = 2, NAMES_NEED = 32, NAMES_AT_MOST = 60 };

void tl_table_column(tl_table *table, tl_align align, const char *heading)
{
    TL_APPEND(&table->printer->scratch, &table->columns,
              {tl_printer_visible(table->printer, heading), align, 0});
}

void tl_table_row(tl_table *table)
{
    TL_PUSH(&table->printer->scratch, &table->rows);
}

void tl_table_cell(tl_table *table, tl_ink ink, const char *text)
{
    if (table->rows.count)
        TL_APPEND(&table->printer->scratch, &table->rows.items[table->rows.count - 1].cells,
                  {tl_printer_visible(table->printer, text), ink});
}

void tl_table_format(tl_table *table, tl_ink ink, const char *format, ...)
{
    char text[1024];
    va_list args;
    va_start(args, format);
    tl_vformat(text, sizeof text, format, args);
    va_end(args);
    tl_table_cell(table, ink, text);
}

void tl_table_note(tl_table *table, tl_ink ink, const char *text)
{
    if (table->rows.count)
        TL_APPEND(&table->printer->scratch, &table->rows.items[table->rows.count - 1].notes,
                  {tl_arena_copy(&table->printer->scratch, text), ink});
}

static tl_cell cell_at(const tl_table *table, const tl_row *row, size_t column)
{
    if (!row)
        return (tl_cell){table->columns.items[column].heading, TL_BOLD};
    return column < row->cells.count ? row->cells.items[column] : (tl_cell){"", TL_PLAIN};
}

static void measure(tl_table *table)
{
    size_t others = 0;
    for (size_t i = 0; i < table->columns.count; i++) {
        tl_column *column = &table->columns.items[i];
        TL_EACH(row, &table->rows) {
            size_t width = tl_columns(cell_at(table, row, i).text);
            column->width = TL_MAX(column->width, width);
        }
        if (column->width || i == 0)
            column->width = TL_MAX(column->width, tl_columns(column->heading));
        others += i && column->width ? GUTTER + column->width : 0;
    }
    size_t *names = &table->columns.items[0].width;
    size_t need = table->squeezes_names ? 1 : NAMES_NEED;
    size_t room = others + need > TL_LINE_WIDTH ? need : TL_LINE_WIDTH - others;
    *names = TL_MIN(*names, TL_MIN(room, NAMES_AT_MOST));
}

/* Draws the first column, then columns `from` to `to`. A NULL row is the headings. */
static void draw_row(const tl_table *table, const tl_row *row, size_t from, size_t to)
{
    tl_printer *printer = table->printer;
    size_t owed = 0, drawn = 0; /* spaces are held back, so that none trail */
    for (size_t i = 0; i < to; i = i ? i + 1 : from) {
        const tl_column *column = &table->columns.items[i];
        tl_cell cell = cell_at(table, row, i);
        size_t width = tl_columns(cell.text);
        if (!column->width)
            continue;
        if (width > column->width) {
            tl_printer_line(printer, cell.ink, 0, "%s", cell.text);
            width = 0;
        }
        owed += (i ? GUTTER : 0) + (column->align == TL_RIGHT ? column->width - width : 0);
        if (width) {
            tl_text_repeat(&printer->text, ' ', owed);
            tl_printer_put(printer, cell.ink, cell.text);
            owed = 0;
            drawn++;
        }
        owed += column->align == TL_LEFT ? column->width - width : 0;
    }
    tl_text_put(&printer->text, drawn ? "\n" : "");
}

static size_t end_of_block(const tl_table *table, size_t from)
{
    const tl_column *columns = table->columns.items;
    size_t used = columns[0].width, to = from;
    for (bool any = false; to < table->columns.count; to++) {
        used += columns[to].width ? GUTTER + columns[to].width : 0;
        if (any && columns[to].width && used > TL_LINE_WIDTH)
            break;
        any |= columns[to].width > 0;
    }
    return to;
}

static void draw_block(const tl_table *table, size_t from, size_t to)
{
    bool has_headings = false;
    TL_EACH(column, &table->columns)
        has_headings |= column->heading[0] != '\0';
    if (has_headings)
        draw_row(table, NULL, from, to);
    TL_EACH(row, &table->rows) {
        while (row->cells.count && !*row->cells.items[row->cells.count - 1].text)
            row->cells.count--;
        if (from == 1 || row->cells.count > from)
            draw_row(table, row, from, to);
        for (size_t i = 0; from == 1 && i < row->notes.count; i++)
            tl_printer_line(table->printer, row->notes.items[i].ink, 4, "%s",
                            row->notes.items[i].text);
    }
}

void tl_table_draw(tl_table *table)
{
    if (!table->rows.count || !table->columns.count)
        return;
    measure(table);
    size_t from = 1;
    do {
        size_t to = end_of_block(table, from);
        if (from > 1)
            tl_printer_gap(table->printer);
        draw_block(table, from, to);
        from = to;
    } while (from < table->columns.count);
}

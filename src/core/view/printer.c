#include "core/view/printer.h"

#include "core/base/file.h"
#include "core/base/format.h"
#include "core/base/variables.h"
#include <string.h>
#include <unistd.h>

tl_printer tl_printer_for(int fd)
{
    const char *term = tl_variable_get(TL_TERM);
    bool dumb = term && strcmp(term, "dumb") == 0;
    return (tl_printer){.colour = isatty(fd) && !dumb && !tl_variable_get(TL_NO_COLOR)};
}

int tl_printer_flush(tl_printer *printer, int fd)
{
    int status = printer->scratch.failed ? -ENOMEM : tl_write_text(fd, &printer->text);
    tl_printer_free(printer);
    return status;
}

void tl_printer_free(tl_printer *printer)
{
    tl_text_free(&printer->text);
    tl_arena_free(&printer->scratch);
}

const char *tl_printer_visible(tl_printer *printer, const char *text)
{
    size_t length = printer->text.length; /* the printer's end serves as a work area */
    tl_text_visible(&printer->text, text);
    const char *visible = tl_arena_copy(&printer->scratch, tl_text_string(&printer->text) + length);
    tl_text_truncate(&printer->text, length);
    return visible;
}

/* wcwidth depends on the host's locale. These are the main blocks of Unicode's width table. */
static size_t width_of(uint32_t point)
{
    static const uint32_t blocks[][3] = {
        {0x300, 0x36f, 0},     {0x1100, 0x115f, 2},  {0x200b, 0x200f, 0}, {0x2e80, 0xa4cf, 2},
        {0xac00, 0xd7a3, 2},   {0xf900, 0xfaff, 2},  {0xfe00, 0xfe0f, 0}, {0xff00, 0xff60, 2},
        {0x1f300, 0x1faff, 2}, {0x20000, 0x3fffd, 2}};
    for (size_t i = 0; i < TL_COUNT(blocks) && point >= blocks[i][0]; i++)
        if (point <= blocks[i][1])
            return blocks[i][2];
    return 1;
}

size_t tl_fit(const char *visible, size_t *columns)
{
    size_t length = 0, width = 0;
    while (visible[length]) {
        uint32_t point;
        size_t step = tl_utf8_decode(visible + length, &point);
        if (width + width_of(point) > *columns)
            break;
        width += width_of(point);
        length += step ? step : 1;
    }
    *columns = width;
    return length;
}

size_t tl_columns(const char *visible)
{
    size_t columns = SIZE_MAX - 2;
    tl_fit(visible, &columns);
    return columns;
}

static void put_part(tl_printer *printer, tl_ink ink, const char *visible, size_t length)
{
    static const char *const codes[] = {[TL_BOLD] = "\033[1m",
                                        [TL_DIM] = "\033[2m",
                                        [TL_RED] = "\033[31m",
                                        [TL_GREEN] = "\033[32m",
                                        [TL_YELLOW] = "\033[33m"};
    bool inked = printer->colour && ink != TL_PLAIN && length;
    tl_text_put(&printer->text, inked ? codes[ink] : "");
    tl_text_add(&printer->text, visible, length);
    tl_text_put(&printer->text, inked ? "\033[0m" : "");
}

void tl_printer_put(tl_printer *printer, tl_ink ink, const char *visible)
{
    put_part(printer, ink, visible, strlen(visible));
}

void tl_printer_line(tl_printer *printer, tl_ink ink, size_t indent, const char *format, ...)
{
    char whole[4096];
    va_list args;
    va_start(args, format);
    tl_vformat(whole, sizeof whole, format, args);
    va_end(args);
    const char *rest = tl_printer_visible(printer, whole);
    indent = TL_MIN(indent, TL_LINE_WIDTH / 2);
    size_t margin = indent;
    do {
        size_t columns = TL_LINE_WIDTH - margin, length = tl_fit(rest, &columns);
        const char *space = rest[length] ? tl_last_space(rest, length + 1) : NULL;
        if (space && space > rest + strspn(rest, " "))
            length = (size_t)(space - rest);
        tl_text_repeat(&printer->text, ' ', margin);
        put_part(printer, ink, rest, length);
        tl_text_put(&printer->text, "\n");
        rest += length + strspn(rest + length, " ");
        margin = indent + 2;
    } while (*rest);
}

void tl_printer_gap(tl_printer *printer)
{
    const tl_text *text = &printer->text;
    if (text->length >= 2 && text->bytes[text->length - 2] != '\n')
        tl_text_put(&printer->text, "\n");
}

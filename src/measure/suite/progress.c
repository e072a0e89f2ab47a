#include "measure/suite/progress.h"

#include "core/base/file.h"
#include "core/base/strings.h"
#include "core/base/variables.h"
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define CLEAR_LINE "\r\033[K"

/* 0 unless it is a terminal that can redraw a line. */
static size_t terminal_width(void)
{
    const char *term = tl_variable_get(TL_TERM);
    struct winsize size;
    if ((term && strcmp(term, "dumb") == 0) || ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0)
        return 0;
    return size.ws_col ? size.ws_col : 80;
}

void tl_progress_show(double share, const char *activity, const char *name)
{
    size_t width = terminal_width();
    if (!width)
        return;
    tl_text line = {0};
    tl_text_format(&line, CLEAR_LINE "%3.0f%% %s ", 100 * TL_MIN(share, 1), activity);
    tl_text_visible(&line, name);
    /* A line that wrapped could not be redrawn. No character is wider than its bytes. */
    size_t length = strlen(CLEAR_LINE) + width - 1;
    if (length < line.length)
        tl_text_truncate(&line, tl_utf8_cut(line.bytes, length));
    tl_write_text(STDERR_FILENO, &line);
    tl_text_free(&line);
}

void tl_progress_clear(void)
{
    if (terminal_width())
        tl_write_all(STDERR_FILENO, CLEAR_LINE, strlen(CLEAR_LINE));
}

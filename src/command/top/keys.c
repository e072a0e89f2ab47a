#include "command/top/keys.h"

#include "core/base/strings.h"
#include <curses.h>
#include <limits.h>
#include <string.h>

enum { ESCAPE = 27, DELETE = 127, LINES_AROUND_ROWS = 4 };

const char *const tl_key_help[] = {
    "1-6, Tab, Left, Right   change tab",
    "Up, Down, j, k          choose a row; also PgUp, PgDn, Home and End",
    "Enter                   show or hide its details and recent calls",
    "Space                   fold or unfold its children",
    "s, S, r                 sort by the next column or the one before; reverse",
    "/                       filter by name; Esc clears it",
    "w                       figures of the whole run, or of the last interval",
    "p                       pause",
    "q                       quit, ending a command that tally top started",
    "",
    "Percentages are shares of the time, summed over threads.",
    "The sparkline follows the first column.",
    NULL,
};

const tl_screen_line *tl_chosen_line(const tl_lines *lines, const tl_choices *choices)
{
    const tl_screen_line *first = NULL;
    TL_EACH(line, lines) {
        if (line->row && line->row->key == choices->chosen)
            return line;
        first = !first && line->row ? line : first;
    }
    return first;
}

/* Past either end of the rows, it scrolls on to the headings and the notes. */
static void move_by(tl_choices *choices, const tl_lines *lines, int rows)
{
    const tl_screen_line *line = tl_chosen_line(lines, choices);
    int step = rows < 0 ? -1 : 1;
    if (!line)
        return;
    choices->chosen = line->row->key;
    for (size_t at = (size_t)(line - lines->items); rows && (at += (size_t)step) < lines->count;) {
        if (lines->items[at].row) {
            choices->chosen = lines->items[at].row->key;
            rows -= step;
        }
    }
    if (rows)
        choices->first_line = rows < 0 ? 0 : lines->count;
}

static void type(tl_top *top, char *filter, int key)
{
    size_t length = strlen(filter);
    if (key == '\n' || key == KEY_ENTER || key == ESCAPE) {
        top->typing = false;
        filter[key == ESCAPE ? 0 : length] = '\0';
    } else if (key == KEY_BACKSPACE || key == DELETE || key == '\b') {
        filter[length ? tl_utf8_cut(filter, length - 1) : 0] = '\0';
    } else if (key >= ' ' && key <= UCHAR_MAX && length + 1 < sizeof top->choices[0].filter) {
        filter[length] = (char)key;
        filter[length + 1] = '\0';
    }
}

/* How many rows a key moves down. */
static int rows_for(int key)
{
    int page = TL_MAX(LINES - LINES_AROUND_ROWS, 1);
    const int moves[][2] = {
        {KEY_UP, -1},       {'k', -1},         {KEY_DOWN, 1},        {'j', 1},
        {KEY_PPAGE, -page}, {KEY_NPAGE, page}, {KEY_HOME, -INT_MAX}, {KEY_END, INT_MAX}};
    for (size_t i = 0; i < TL_COUNT(moves); i++)
        if (moves[i][0] == key)
            return moves[i][1];
    return 0;
}

static size_t tab_for(int key, size_t tab)
{
    if (key >= '1' && key < '1' + TL_TABS)
        return (size_t)(key - '1');
    if (key == '\t' || key == KEY_RIGHT)
        return (tab + 1) % TL_TABS;
    return key == KEY_BTAB || key == KEY_LEFT ? (tab + TL_TABS - 1) % TL_TABS : tab;
}

void tl_top_press(tl_top *top, int key, const tl_screen_tab *tab, const tl_lines *lines)
{
    tl_choices *choices = &top->choices[top->tab];
    const tl_screen_line *chosen = tl_chosen_line(lines, choices);
    if (top->typing) {
        type(top, choices->filter, key);
        return;
    }
    top->helping = !top->helping && (key == '?' || key == 'h');
    top->done = key == 'q';
    top->paused ^= key == 'p';
    top->whole ^= key == 'w';
    top->detailed ^= key == '\n' || key == KEY_ENTER;
    top->typing = key == '/';
    top->has_chosen_tab = true;
    top->tab = tab_for(key, top->tab);
    choices->reversed ^= key == 'r';
    if (key == 's' || key == 'S')
        choices->sort = tl_next_sort(tab, choices->sort, key == 's' ? 1 : -1);
    if (key == '/' || key == ESCAPE)
        choices->filter[0] = '\0';
    if (key == ' ' && chosen)
        tl_toggle_fold(choices, chosen->row->key);
    if (rows_for(key))
        move_by(choices, lines, rows_for(key));
}

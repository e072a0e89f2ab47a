#define NCURSES_WIDECHAR 1
#include "command/top/screen.h"

#include "command/top/keys.h"
#include "core/base/format.h"
#include <curses.h>
#include <langinfo.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

enum { POLL_MS = 100, MICRO_SIGN = 0xb5 };

/* What is on the screen. It is built again only when something has changed. */
typedef struct screen {
    tl_watch *watch;
    tl_top top;
    tl_trends trends[TL_TABS];
    bool ascii;
    tl_printer printer;
    tl_screen_tab tab;
    double interval; /* that the figures cover; 0 for the whole run */
    tl_lines lines;
    const char *state;
} screen;

static volatile sig_atomic_t interrupted;

static void interrupt(int number)
{
    interrupted = number;
}

/* Puts visible text, up to a newline or the edge, and returns the column after it. */
static int put(const screen *s, int y, int x, const char *text, attr_t look)
{
    uint32_t point;
    (attr_set)(look, 0, NULL);
    for (size_t length; *text && *text != '\n' && y >= 0 && y < LINES; text += TL_MAX(length, 1)) {
        length = tl_utf8_decode(text, &point);
        wchar_t wide = !length ? L'?' : (wchar_t)point;
        if ((s->ascii && wide > '~') || wcwidth(wide) < 0)
            wide = wide == MICRO_SIGN ? L'u' : L'?';
        if (x + wcwidth(wide) > COLS)
            break;
        mvaddnwstr(y, x, &wide, 1);
        x += wcwidth(wide);
    }
    return x;
}

static void put_across(const screen *s, int y, const char *text, attr_t look)
{
    for (int x = put(s, y, 0, text, look); x < COLS; x++)
        put(s, y, x, " ", look);
}

static void draw_head(screen *s)
{
    tl_arena *arena = &s->printer.scratch;
    const tl_run *run = &s->watch->latest;
    const char *name = run->program && run->program->name ? run->program->name : "tally top";
    int x = put(s, 0, 0, tl_printer_visible(&s->printer, name), A_BOLD);
    x = put(s, 0, x + 2, s->state, A_NORMAL);
    if (s->top.paused)
        x = put(s, 0, x + 2, " paused ", A_REVERSE);
    const char *part = "whole run,";
    if (s->interval > 0)
        part = tl_arena_format(arena, "last %s of", tl_scaled(s->interval, "ns").text);
    if (run->format)
        put(s, 0, x + 2,
            tl_joined(arena, part, " ", tl_scaled(tl_run_total(run, TL_METRIC_TIME), "ns").text),
            A_NORMAL);
    x = 0;
    for (size_t tab = 0; tab < TL_TABS; tab++)
        x = put(s, 1, x, tl_arena_format(arena, " %zu %s ", tab + 1, tl_tab_names[tab]),
                tab == s->top.tab ? A_REVERSE : A_NORMAL);
    const char *filter = s->top.choices[s->top.tab].filter;
    if (*filter || s->top.typing)
        put(s, 1, x + 2,
            tl_arena_format(arena, "filter: %s%s", tl_printer_visible(&s->printer, filter),
                            s->top.typing ? "_" : ""),
            A_BOLD);
}

/* Scrolls as little as keeps the chosen row, and the heading just above it, in sight. */
static void draw_rows(screen *s, const tl_screen_line *chosen, int y, int end)
{
    size_t *first = &s->top.choices[s->top.tab].first_line, room = (size_t)TL_MAX(end - y, 1);
    size_t at = chosen ? (size_t)(chosen - s->lines.items) : 0;
    *first = TL_MIN(*first, s->lines.count - TL_MIN(room, s->lines.count));
    *first = TL_MIN(*first, at - (at && s->lines.items[at - 1].is_heading));
    *first = at >= *first + room ? at + 1 - room : *first;
    for (size_t i = *first; i < s->lines.count && y < end; i++, y++) {
        const tl_screen_line *line = &s->lines.items[i];
        attr_t look = line->is_heading ? A_BOLD | A_UNDERLINE : A_NORMAL;
        put_across(s, y, line->text, line == chosen ? A_REVERSE : look);
    }
}

static void draw_detail(screen *s, const tl_screen_line *chosen, int y, int end)
{
    put_across(s, y++, tl_printer_visible(&s->printer, chosen->row->name), A_BOLD | A_UNDERLINE);
    tl_row_detail(&s->printer, chosen->panel->section, (size_t)(chosen->row - chosen->panel->rows),
                  s->ascii);
    for (const char *line = s->printer.text.bytes; line && *line && y < end; y++) {
        put(s, y, 0, line, A_NORMAL);
        line += strcspn(line, "\n");
        line += *line != '\0';
    }
}

static void draw(screen *s)
{
    enum { HEAD = 2, LEAST_FOR_FOOT = 6, LEAST_FOR_DETAIL = 10 };
    int end = LINES - (LINES >= LEAST_FOR_FOOT);
    const tl_screen_line *chosen = tl_chosen_line(&s->lines, &s->top.choices[s->top.tab]);
    int split =
        chosen && s->top.detailed && LINES >= LEAST_FOR_DETAIL ? end - (end - HEAD) * 3 / 5 : end;
    erase();
    draw_head(s);
    for (int i = 0; s->top.helping && tl_key_help[i] && HEAD + i < end; i++)
        put(s, HEAD + i, 0, tl_key_help[i], A_NORMAL);
    if (!s->top.helping)
        draw_rows(s, chosen, HEAD, split);
    if (!s->top.helping && chosen && split < end)
        draw_detail(s, chosen, split, end);
    put(s, end, 0, "q quit  ? keys  Enter details  Space fold  s sort  / filter  p pause  w whole",
        A_DIM);
    refresh();
}

static void rebuild(screen *s, bool is_new)
{
    const tl_watch *watch = s->watch;
    tl_printer_free(&s->printer);
    s->printer = (tl_printer){0};
    tl_report latest = tl_report_of(&s->printer.scratch, &watch->latest, NULL);
    tl_report earlier = tl_report_of(&s->printer.scratch, &watch->earlier, NULL);
    for (size_t number = 0; is_new && watch->earlier.format && number < TL_TABS; number++) {
        tl_screen_tab tab = tl_tab_of(number, &latest, &earlier);
        tl_trends_advance(&s->trends[number], &tab);
    }
    if (watch->latest.format && !s->top.has_chosen_tab)
        s->top.tab = tl_first_tab(&latest);
    bool whole = s->top.whole || !watch->earlier.format ||
                 (!s->top.paused && !tl_run_is_live(&watch->latest));
    s->state = tl_watch_state(&s->printer.scratch, watch);
    s->interval = whole ? 0 : tl_time_between(&latest, &earlier);
    s->tab = watch->latest.format ? tl_tab_of(s->top.tab, &latest, whole ? NULL : &earlier)
                                  : (tl_screen_tab){0};
    s->lines = tl_lay_out_tab(&s->printer, &s->tab, &s->top.choices[s->top.tab],
                              &s->trends[s->top.tab], (size_t)COLS, s->ascii);
    if (watch->trouble.code)
        tl_layout_note(&s->printer, &s->lines, watch->trouble.message, (size_t)COLS);
    else if (!watch->latest.format)
        tl_layout_note(
            &s->printer, &s->lines,
            "No snapshot yet. A program takes them once it has run a span or a probe, "
            "so it must be linked with tally. For any other, use `tally record --interval`.",
            (size_t)COLS);
    draw(s);
}

static bool is_hung_up(void)
{
    struct pollfd input = {.fd = STDIN_FILENO};
    return poll(&input, 1, 0) > 0;
}

static void loop(screen *s)
{
    rebuild(s, false);
    while (!s->top.done && !interrupted && !is_hung_up()) {
        int key = getch();
        if (key != ERR && key != KEY_RESIZE)
            tl_top_press(&s->top, key, &s->tab, &s->lines);
        tl_arena scratch = {0};
        int trouble = s->watch->trouble.code;
        bool is_new = !s->top.paused && tl_watch_poll(s->watch);
        if (is_new || key != ERR || trouble != s->watch->trouble.code ||
            strcmp(s->state, tl_watch_state(&scratch, s->watch)) != 0)
            rebuild(s, is_new);
        tl_arena_free(&scratch);
    }
}

int tl_screen_check(tally_error *err)
{
    if (isatty(STDIN_FILENO) && isatty(STDOUT_FILENO))
        return 0;
    return tl_fail(err, ENOTTY,
                   "tally top needs a terminal; `tally report` prints a run or a snapshot as text");
}

int tl_screen_run(tl_watch *watch, tally_error *err)
{
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    for (size_t i = 0; i < TL_COUNT(endings); i++) {
        struct sigaction before;
        if (sigaction(endings[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(endings[i], &(struct sigaction){.sa_handler = interrupt}, NULL);
    }
    setlocale(LC_CTYPE, "");
    SCREEN *terminal = newterm(NULL, stdout, stdin);
    if (!terminal)
        return tl_fail(err, ENOTTY,
                       "ncurses does not know this terminal; set TERM, for instance to xterm");
    cbreak();
    noecho();
    curs_set(0);
    keypad(stdscr, TRUE);
    set_escdelay(POLL_MS / 2);
    timeout(POLL_MS);
    screen s = {.watch = watch, .ascii = strcmp(nl_langinfo(CODESET), "UTF-8") != 0};
    loop(&s);
    endwin();
    delscreen(terminal);
    watch->interruption = interrupted;
    tl_printer_free(&s.printer);
    for (size_t tab = 0; tab < TL_TABS; tab++)
        tl_arena_free(&s.trends[tab].arena);
    return 0;
}

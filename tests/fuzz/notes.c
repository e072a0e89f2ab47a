#include "command/history/history.h"
#include "fuzz.h"

enum { MOST_COMMITS = 16 };

/* Whatever was read can be written, and reads back the same. */
static void check_round_trip(tl_arena *arena, const char *note)
{
    tl_note_records records = {0}, again = {0};
    tl_text written = {0};
    tl_note_read(arena, note, &records);
    TL_EACH(record, &records)
        tl_note_write(&written, record);
    if (tl_note_read(arena, tl_text_string(&written), &again) || again.count != records.count)
        abort();
    tl_text_free(&written);
}

/* An empty line parts one commit's note from the next. */
static void fuzz_text(const char *text)
{
    tl_arena arena = {0};
    tl_commits commits = {0};
    for (char *note = (char *)tl_arena_copy(&arena, text); note && commits.count < MOST_COMMITS;) {
        char *end = strstr(note, "\n\n");
        if (end)
            *end = '\0';
        check_round_trip(&arena, note);
        TL_APPEND(&arena, &commits, {"BASE", "subject", "author", "2000-01-01", note});
        note = end ? end + 2 : NULL;
    }
    tl_commit_history history;
    tally_error err;
    if (tl_history_read(&history, &commits, &(tl_policy){0}, NULL, &err) != 0)
        abort();
    tl_printer printer = {0};
    history.title = "title";
    tl_history_text(&printer, &history);
    tl_history_markdown(&printer, &history);
    tl_history_json(&printer, &history);
    if (strchr(tl_text_string(&printer.text), '\033'))
        abort();
    tl_printer_free(&printer);
    tl_arena_free(&history.arena);
    tl_arena_free(&arena);
}

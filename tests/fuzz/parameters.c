/* The lines of the text are a scan's name, least, most and step, then a list's name and values, and
 * then a command. They are refused with a reason, or else can be filled in. */
#include "measure/ab/parameters.h"

#include "fuzz.h"

enum { SCAN_NAME, LEAST, MOST, STEP, LIST_NAME, VALUES, COMMAND, LINES };

static void fuzz_text(const char *text)
{
    tl_arena arena = {0};
    const char *lines[LINES];
    for (int i = 0; i < LINES; i++) {
        size_t length = strcspn(text, "\n");
        lines[i] = tl_arena_format(&arena, "%.*s", (int)length, text);
        text += length + (text[length] != '\0');
    }
    tl_parameters parameters = {0};
    tally_error err = {0};
    bool refused = tl_parameters_add_scan(&arena, &parameters, lines[SCAN_NAME], lines[LEAST],
                                          lines[MOST], lines[STEP], &err);
    refused |=
        tl_parameters_add_list(&arena, &parameters, lines[LIST_NAME], lines[VALUES], &err) != 0;
    size_t count = tl_parameters_combinations(&parameters);
    if (refused != (err.message[0] != '\0') || !count || count > TL_MOST_COMBINATIONS)
        abort();
    bool has_any = false;
    TL_EACH(parameter, &parameters)
        has_any |= tl_parameter_is_in(parameter, lines[COMMAND]);
    const char *filled = tl_parameters_fill(&arena, &parameters, count - 1, lines[COMMAND]);
    if (!has_any && strcmp(filled, lines[COMMAND]) != 0)
        abort();
    tl_arena_free(&arena);
}

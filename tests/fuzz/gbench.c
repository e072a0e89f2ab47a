/* Google Benchmark's flags, as lines of NAME=VALUE. */
#include "fuzz.h"
#include "measure/gbench/flags.h"

static void fuzz_text(const char *text)
{
    char *copy = strdup(text), *rest = copy;
    for (char *line; (line = strsep(&rest, "\n"));) {
        const char *name = strsep(&line, "=");
        tally_gbench_set_flag(name, line ? line : "");
    }
    free(copy);
    tl_arena arena = {0};
    tl_gbench_settings settings;
    tally_error err;
    if (tl_gbench_settings_read(&settings, &arena, &err)
            ? !err.message[0]
            : !(settings.min_time >= 0) || settings.unit > TALLY_GBENCH_S ||
                  settings.format > TALLY_GBENCH_CSV)
        abort();
    tl_arena_free(&arena);
}

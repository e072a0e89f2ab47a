/* Harmful: most steps are as they were, and one in many pays for all. */
#include "jobs.h"

#include <time.h>

static bool is_due(unsigned period)
{
    static unsigned steps;
    steps = (steps + 1) % period;
    return CHANGED && steps == 0;
}

CHANGE(rare, every_100, .period = 100)
{
    return study_format(is_due(100) ? 130 : 10);
}

CHANGE(rare, every_5000, .period = 5000)
{
    return study_format(is_due(5000) ? 10000 : 10);
}

CHANGE(rare, every_100000, .period = 100000)
{
    return study_format(is_due(100000) ? 100000 : 4);
}

CHANGE(rare, sleep_every_2000, .period = 2000, .waits = true)
{
    if (is_due(2000))
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    return study_format(20);
}

static void load_tables(void)
{
    job_lua_load("kept = {} for i = 1, 5000 do kept[i] = {i} end return function() local s = 0 "
                 "for i = 1, 100 do s = s + kept[i][1] end return s end");
}

CHANGE(rare, lua_collection, .set_up = load_tables, .period = 500, .library = "Lua")
{
    return job_lua(is_due(500));
}

static void open_table(void)
{
    job_sqlite_open(0, false, "");
}

CHANGE(rare, sqlite_recount, .set_up = open_table, .period = 1000, .library = "SQLite")
{
    return job_sqlite_find(7, false) + (is_due(1000) ? job_sqlite_scan() : 0);
}

/* Harmful: more calls to the kernel, or more for it to do. */
#include "jobs.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

CHANGE(system, usage_check, KERNEL)
{
    struct rusage usage;
    if (CHANGED)
        getrusage(RUSAGE_SELF, &usage);
    return study_format(40);
}

CHANGE(system, flush_each_line, .library = "glibc")
{
    static FILE *log;
    log = log ? log : fopen("/dev/null", "w");
    study_require(log);
    for (int i = 0; i < 16; i++) {
        fprintf(log, "request %d took %d ms\n", i, 3 * i);
        if (CHANGED || i == 15)
            fflush(log);
    }
    return 0;
}

CHANGE(system, larger_read, KERNEL)
{
    static char block[1 << 16];
    static int zeros;
    zeros = zeros ? zeros : open("/dev/zero", O_RDONLY);
    study_require(read(zeros, block, CHANGED ? sizeof block : sizeof block / 4) > 0);
    return study_format(40);
}

CHANGE(system, short_sleep, .waits = true)
{
    if (CHANGED)
        nanosleep(&(struct timespec){.tv_nsec = 20000}, NULL);
    return study_format(3000);
}

static void open_file(void)
{
    job_sqlite_open(0, true, CHANGED ? "" : "pragma locking_mode = exclusive");
}

CHANGE(system, sqlite_file_locks, .set_up = open_file, .library = "SQLite")
{
    return job_sqlite_find(7, false);
}

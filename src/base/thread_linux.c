#include "base/thread.h"

#include "base/file.h"
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int tl_thread_id(void)
{
    return (int)syscall(SYS_gettid);
}

bool tl_thread_is_gone(int id)
{
    return syscall(SYS_tgkill, getpid(), id, 0) != 0 && errno == ESRCH;
}

bool tl_thread_may_be_last(void)
{
    enum { FIELDS_FROM_STATE_TO_THREADS = 17 };
    char stat[1024];
    tl_file_read_line("/proc/self/stat", stat, sizeof stat);
    const char *field = strrchr(stat, ')');
    if (!field || strncmp(field, ") Z", 3) != 0)
        return false;
    for (int i = 0; field && i <= FIELDS_FROM_STATE_TO_THREADS; i++)
        field = strchr(field + 1, ' ');
    return field && strtol(field, NULL, 10) == 2;
}

void tl_thread_set_name(const char *name)
{
    prctl(PR_SET_NAME, name);
}

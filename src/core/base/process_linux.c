#include "core/base/proc_linux.h"
#include "core/base/process.h"

#include "core/base/file.h"
#include "core/base/format.h"
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>

int tl_pipe(int ends[2])
{
    return pipe2(ends, O_CLOEXEC);
}

bool tl_process_is_alive(pid_t pid)
{
    char path[64], stat[512];
    tl_format(path, sizeof path, "/proc/%d/stat", pid);
    tl_file_read_line(path, stat, sizeof stat);
    const char *state = tl_proc_field(stat, TL_PROC_STATE);
    return state && *state != 'Z';
}

void tl_process_end_with_parent(void)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

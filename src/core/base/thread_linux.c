#include "core/base/proc_linux.h"
#include "core/base/thread.h"

#include "core/base/file.h"
#include "core/base/sandbox.h"
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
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

/* The first thread's link to the program goes when it ends. A directory's links are its
 * subdirectories, and two more. If even these calls are forbidden, the answer must be yes. */
static bool may_be_last_without_opening(void)
{
    static bool allowed;
    if (!allowed && !(allowed = tl_sandbox_allows_files()))
        return true;
    char link[1];
    struct stat tasks;
    return readlink("/proc/self/exe", link, sizeof link) < 0 &&
           stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink == 4;
}

bool tl_thread_may_be_last(void)
{
    if (tl_sandbox_is_new())
        return may_be_last_without_opening();
    char stat[1024];
    tl_file_read_line("/proc/self/stat", stat, sizeof stat);
    const char *state = tl_proc_field(stat, TL_PROC_STATE);
    const char *threads = tl_proc_field(stat, TL_PROC_THREADS);
    return state && *state == 'Z' && threads && strtol(threads, NULL, 10) == 2;
}

void tl_thread_set_name(const char *name)
{
    syscall(SYS_prctl, PR_SET_NAME, name);
}

/* pthread_getattr_np would call malloc. A thread's descriptor lies at the top of its stack, and the
 * kernel's random bytes at the top of the first thread's. */
tl_thread_stack tl_thread_find_stack(void)
{
    enum { USUAL = 8 << 20, LARGEST = 1 << 30 };
    struct rlimit limit = {USUAL, USUAL};
    getrlimit(RLIMIT_STACK, &limit);
    uintptr_t here = (uintptr_t)__builtin_frame_address(0), top = (uintptr_t)pthread_self();
    uintptr_t size = TL_MIN(limit.rlim_cur, USUAL), first = getauxval(AT_RANDOM);
    if (first && tl_thread_id() == getpid() && top - here > size) {
        top = first - first % sizeof top;
        size = TL_MIN(limit.rlim_cur, LARGEST);
    }
    return (tl_thread_stack){top - TL_MIN(size, top), (const uintptr_t *)top};
}

#include "core/base/self.h"
#include <sys/auxv.h>

#include "core/base/file.h"
#include <stdio.h>
#include <stdio_ext.h>
#include <sys/stat.h>
#include <unistd.h>

bool tl_self_path(char *path, size_t size)
{
    ssize_t length = readlink("/proc/self/exe", path, size - 1);
    path[TL_MAX(length, 0)] = '\0';
    return length > 0;
}

const char *tl_self_name(void)
{
    return program_invocation_name;
}

void tl_self_arguments(tl_text *arguments)
{
    tl_file_read("/proc/self/cmdline", 1 << 24, arguments);
}

/* glibc remembers threads that have ended. Elsewhere, only those alive now can be seen. */
bool tl_self_is_threaded(void)
{
    extern char __libc_single_threaded __attribute__((weak));
    struct stat tasks; /* a directory's links are its subdirectories, and two more */
    if (&__libc_single_threaded)
        return !__libc_single_threaded;
    return stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink > 3;
}

bool tl_self_has_read_input(void)
{
    return feof(stdin) || (!isatty(STDIN_FILENO) && __fbufsize(stdin));
}

bool tl_environment_is_trusted(void)
{
    TL_KEEP_ERRNO;
    return !getauxval(AT_SECURE);
}

#include "core/base/self.h"

#include <crt_externs.h>
#include <dlfcn.h>
#include <libproc.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* main may reorder or cut up argv, so it is copied first. */
static tl_text first_arguments;

__attribute__((constructor)) static void remember_arguments(void)
{
    for (char **word = *_NSGetArgv(); word && *word; word++)
        tl_text_add(&first_arguments, *word, strlen(*word) + 1);
}

/* Apple's linker has no -z nodelete, and thread destructors and exit handlers point into us. */
__attribute__((constructor)) static void stay_loaded(void)
{
    TL_KEEP_ERRNO;
    Dl_info self;
    if (dladdr(&first_arguments, &self) &&
        !dlopen(self.dli_fname, RTLD_LAZY | RTLD_LOCAL | RTLD_NOLOAD | RTLD_NODELETE))
        dlerror();
}

/* Unlike _NSGetExecutablePath's, this path is absolute. */
bool tl_self_path(char *path, size_t size)
{
    char whole[PROC_PIDPATHINFO_MAXSIZE];
    int length = proc_pidpath(getpid(), whole, sizeof whole);
    size_t kept = length > 0 && (size_t)length < size ? (size_t)length : 0;
    memcpy(path, whole, kept);
    path[kept] = '\0';
    return kept;
}

const char *tl_self_name(void)
{
    return tl_text_string(&first_arguments);
}

void tl_self_arguments(tl_text *arguments)
{
    if (!first_arguments.failed)
        tl_text_add(arguments, tl_text_string(&first_arguments), first_arguments.length);
}

bool tl_self_is_threaded(void)
{
    return pthread_is_threaded_np();
}

bool tl_self_has_read_input(void)
{
    return feof(stdin) ||
           (!isatty(STDIN_FILENO) && ftello(stdin) != lseek(STDIN_FILENO, 0, SEEK_CUR));
}

bool tl_environment_is_trusted(void)
{
    return !issetugid();
}

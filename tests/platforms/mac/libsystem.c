/* The parts of Apple's C library that glibc lacks. */
#include "fake_mac.h"
#include <crt_externs.h>
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/single_threaded.h>
#include <xlocale.h>

locale_t fake_c_locale;
static char **arguments;
static void *main_stack;
static size_t main_stack_size;
static pthread_t main_thread;

static void find_stack(pthread_t thread, void **low, size_t *size)
{
    pthread_attr_t attributes;
    pthread_getattr_np(thread, &attributes);
    pthread_attr_getstack(&attributes, low, size);
    pthread_attr_destroy(&attributes);
}

__attribute__((constructor)) static void start(__attribute__((unused)) int count, char **words)
{
    arguments = words;
    fake_c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    main_thread = pthread_self();
    find_stack(main_thread, &main_stack, &main_stack_size);
}

char ***_NSGetArgv(void) /* NOLINT: Apple's name */
{
    return &arguments;
}

int vsnprintf_l(char *out, size_t size, locale_t locale, const char *format, va_list args)
{
    locale_t before = uselocale(locale);
    int length = vsnprintf(out, size, format, args);
    uselocale(before);
    return length;
}

int issetugid(void)
{
    return getauxval(AT_SECURE) != 0;
}

int pthread_is_threaded_np(void)
{
    return !__libc_single_threaded;
}

size_t pthread_get_stacksize_np(pthread_t thread)
{
    void *low = main_stack;
    size_t size = main_stack_size;
    if (!pthread_equal(thread, main_thread))
        find_stack(thread, &low, &size);
    return size;
}

void *pthread_get_stackaddr_np(pthread_t thread)
{
    void *low = main_stack;
    size_t size = main_stack_size;
    if (!pthread_equal(thread, main_thread))
        find_stack(thread, &low, &size);
    return (char *)low + size;
}

/* The flag belongs to one open file on a Mac. Here it hushes the whole process. */
int fcntl(int fd, int cmd, ...)
{
    static int hushed;
    va_list args;
    va_start(args, cmd);
    void *argument = va_arg(args, void *);
    va_end(args);
    if (cmd == F_GETNOSIGPIPE)
        return hushed;
    if (cmd != F_SETNOSIGPIPE)
        return FAKE_NEXT(fcntl)(fd, cmd, argument);
    static void (*before)(int);
    hushed = (int)(intptr_t)argument;
    void (*was)(int) = signal(SIGPIPE, SIG_IGN); /* which also drops one that was blocked */
    if (hushed)
        before = was;
    else
        signal(SIGPIPE, before);
    return 0;
}

/* With clang 14, LeakSanitizer guesses the bounds of a loaded library's thread-local storage from
 * the address of its block. For libdw's it can guess wrongly, and crash at exit. */
const char *__asan_default_options(void);

const char *__asan_default_options(void)
{
    return "intercept_tls_get_addr=0";
}

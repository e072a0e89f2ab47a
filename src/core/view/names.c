#include "core/view/names.h"

#include "core/base/index.h"
#include "core/base/strings.h"
#include "core/run/benchmark.h"

enum { RUST_HASH_DIGITS = 16 };

/* The length of `prefix` if the text starts with it, and otherwise 0. */
static size_t starts(const char *text, const char *prefix)
{
    return *text == *prefix && strncmp(text, prefix, strlen(prefix)) == 0 ? strlen(prefix) : 0;
}

size_t tl_starts_with_any(const char *text, const char *const *prefixes)
{
    while (*prefixes && !starts(text, *prefixes))
        prefixes++;
    return *prefixes ? strlen(*prefixes) : 0;
}

static bool is_in_word(char c)
{
    return c == '_' || (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

/* Whether the rest of a name is the compiler's. */
static bool is_suffix(const char *at)
{
    static const char *const suffixes[] = {
        " [clone ", ".isra",       ".constprop",   ".part.",   ".cold",   ".llvm.",   ".lto_priv",
        ".__uniq.", ".localalias", ".specialized", ".argprom", ".resume", ".destroy", NULL};
    if (starts(at, "::h"))
        return strspn(at + 3, "0123456789abcdef") == RUST_HASH_DIGITS &&
               (!at[3 + RUST_HASH_DIGITS] || at[3 + RUST_HASH_DIGITS] == '.');
    if (*at == '.' && at[1] && !at[strspn(at, ".0123456789")])
        return true;
    return tl_starts_with_any(at, suffixes);
}

/* What follows the bracket that closes the one at `at`, or NULL if none does. With `as`, it also
 * finds the word that parts a Rust type from its trait. */
static const char *skip_brackets(const char *at, const char **as)
{
    for (int angles = 0, rounds = 0; *at; at++) {
        if (!rounds && starts(at, "operator"))
            at += 7 + strspn(at + 8, "<=-");
        else if (*at == '(' || (*at == ')' && rounds))
            rounds += *at == '(' ? 1 : -1;
        else if (!rounds && (*at == '<' || (*at == '>' && at[-1] != '-')))
            angles += *at == '<' ? 1 : -1;
        else if (as && angles == 1 && !rounds && starts(at, " as "))
            *as = at;
        if (!angles && !rounds)
            return at + 1;
    }
    return NULL;
}

/* Rust writes a method as <Type as Trait>::method or <Type>::method. It goes by its type, or where
 * that is no path, as with a slice or a parameter, by its trait. */
static const char *without_qualifier(tl_arena *arena, const char *function)
{
    const char *as = NULL, *rest = *function == '<' ? skip_brackets(function, &as) : NULL;
    if (!rest || !starts(rest, "::"))
        return function;
    const char *from = function + 1, *to = as ? as : rest - 1;
    from += strspn(from, "&");
    from += starts(from, "mut ") + starts(from, "dyn ");
    const char *word_end = from;
    while (is_in_word(*word_end))
        word_end++;
    if (as && !starts(word_end, "::")) {
        from = as + strlen(" as ");
        to = rest - 1;
    } else if (word_end == from || *word_end == ' ') {
        return tl_arena_format(arena, "%s%s", *from == '[' ? "slice" : "core", rest);
    }
    const char *bound = strstr(from, " + ");
    to = bound && bound < to && !memchr(from, '<', (size_t)(bound - from)) ? bound : to;
    return tl_arena_format(arena, "%.*s%s", (int)(to - from), from, rest);
}

/* How much of the text is an operator's name, whose brackets and spaces are part of it. */
static size_t operator_length(const char *at)
{
    size_t length = starts(at, "operator");
    if (!length || is_in_word(at[length]))
        return 0;
    if (starts(at + length, "()"))
        return length + 2;
    return length + (at[length] == ' ' ? strcspn(at + length, "<(") : strspn(at + length, "<>=-"));
}

static const char *without_body_prefix(const char *function)
{
    const char *benchmark = tl_benchmark_behind(function);
    return *benchmark ? benchmark : function;
}

const char *tl_brief_function(tl_arena *arena, const char *function)
{
    static const char *const noise[] = {"(anonymous namespace)::", "__cxx11::", "__1::", NULL};
    static const char *const qualifiers[] = {" const", " volatile", " &&", " &", NULL};
    function = without_body_prefix(function);
    if (starts(function, "__GI_") && function[strlen("__GI_")]) /* glibc's name for its own calls */
        function += strlen("__GI_");
    /* Code with no name goes by "module+0x10" or "[what it is]". */
    if (!strpbrk(function, "<(.:[") || *function == '[' || strstr(function, "+0x"))
        return function;
    /* These are not C++: Go's "main.(*Server).run", and a JIT's "JS:*parse /app/index.js:3:9". */
    if (strstr(function, ".(") || (strchr(function, ' ') && !strpbrk(function, "<([")))
        return function;
    const char *at = without_qualifier(arena, function);
    char *brief = tl_arena_alloc(arena, strlen(at) + 1, 1);
    size_t length = 0;
    while (brief && at && *at && !(length && is_suffix(at))) {
        bool starts_word = !length || !is_in_word(brief[length - 1]);
        size_t skipped = starts_word ? tl_starts_with_any(at, noise) : 0;
        size_t kept = starts_word ? operator_length(at) : 0;
        if (skipped) {
            at += skipped;
        } else if (kept) {
            memcpy(brief + length, at, kept);
            length += kept;
            at += kept + (starts(at + kept, " <") ? 1 : 0); /* as in `operator<< <char>` */
        } else if (*at == '<' || *at == '(' || starts(at, "::<")) {
            bool is_parameters = *at == '(';
            at = skip_brackets(at + starts(at, "::"), NULL);
            while (at && is_parameters && (skipped = tl_starts_with_any(at, qualifiers)) &&
                   !is_in_word(at[skipped]))
                at += skipped;
        } else if (starts(at, "[abi:") && strchr(at, ']')) {
            at = strchr(at, ']') + 1;
        } else if (*at == ' ') {
            length = 0; /* that was the return type */
            at++;
        } else {
            brief[length++] = *at++;
        }
    }
    if (!length || !at)
        return function;
    brief[length] = '\0';
    return without_body_prefix(brief);
}

void tl_shorten_functions(tl_arena *arena, tl_strings *functions)
{
    enum { LONGEST_DIFFERENCE = 40 };
    tl_index briefs = {.arena = arena};
    TL_LIST(size_t) uses = {0};
    tl_strings shortened = {0};
    TL_EACH(function, functions) {
        const char *brief = tl_brief_function(arena, *function);
        size_t *count = TL_INDEXED(&briefs, &uses, brief, 0);
        if (!count)
            return;
        ++*count;
        TL_APPEND(arena, &shortened, brief);
    }
    for (size_t i = 0; i < shortened.count; i++) {
        const char *brief = shortened.items[i], **function = &functions->items[i];
        bool has_namesake = uses.items[tl_index_of(&briefs, brief, 0)] > 1;
        if (has_namesake && tl_benchmark_behind(*function) != *function)
            *function = tl_arena_format(arena, "%s (benchmark)", brief);
        else if (!has_namesake || strlen(*function) > strlen(brief) + LONGEST_DIFFERENCE)
            *function = brief;
    }
}

const char *tl_source_place(tl_arena *arena, const char *file, uint64_t line)
{
    return tl_arena_format(arena, "%s:%llu", tl_base_name(file), (unsigned long long)line);
}

const char *tl_shortened(tl_arena *arena, const char *text, size_t length)
{
    if (strlen(text) <= length)
        return text;
    return tl_arena_format(arena, "%.*s…", (int)tl_utf8_cut(text, length), text);
}

static bool is_system_module(const char *module)
{
    static const char *const folders[] = {"/usr/lib/", "/usr/lib64/", "/lib/", "/lib64/", NULL};
    static const char *const names[] = {"libc.so",     "libm.so",     "libstdc++", "libc++",
                                        "libgcc_s",    "libpthread",  "libdl.so",  "ld-linux",
                                        "ld-musl",     "libtally",    "libunwind", "libjemalloc",
                                        "libtcmalloc", "libmimalloc", "[vdso]",    NULL};
    return (tl_starts_with_any(module, folders) && strstr(module, ".so")) ||
           tl_starts_with_any(tl_base_name(module), names);
}

static bool is_system_file(const char *file)
{
    static const char *const folders[] = {"/usr/include/", "/include/c++/", "/lib/gcc/",
                                          "/lib/clang/",   "/rustc/",       "/.cargo/registry/",
                                          "/rustlib/src/", "/rust/deps/",   "/include/tally/"};
    for (size_t i = 0; i < TL_COUNT(folders); i++)
        if (strstr(file, folders[i]))
            return true;
    return false;
}

/* Without debug information, a statically linked library is known only by its names. */
static bool has_library_name(const char *brief)
{
    static const char *const prefixes[] = {
        "_", "core::", "alloc::", "hashbrown::", "tally_", "operator new", "operator delete", NULL};
    static const char *const names[] = {"malloc", "calloc",  "realloc", "free",   "cfree", "memcpy",
                                        "memset", "memmove", "memcmp",  "strlen", NULL};
    return tl_is_one_of(brief, names) || tl_starts_with_any(brief, prefixes);
}

bool tl_is_library_code(const char *brief, const char *file, const char *module)
{
    if (module && is_system_module(module))
        return true;
    if (file && is_system_file(file))
        return true;
    /* The C library's start-up code, which is linked into every program, may have a file. */
    if (starts(brief, "std::") || starts(brief, "__gnu_cxx::") || strcmp(brief, "_start") == 0)
        return true;
    return !file && has_library_name(brief);
}

#include "runtime/span/function_names.h"

#include "core/base/format.h"
#include "core/base/strings.h"
#include "runtime/process/own_stack.h"
#include "runtime/span/names.h"
#include "runtime/span/state.h"
#include <string.h>

/* An instrumented function may hold a TALLY_FUNCTION too. The two forms claim names apart, so that
 * they then share a row. */
typedef enum naming_form { BY_MACRO, BY_HOOK, NAMING_FORMS } naming_form;

/* For each name, the function that has claimed it, or 0: a hash of its file in the upper half, and
 * of its line and signature in the lower. The table is mapped when it is first needed. */
typedef _Atomic uint64_t name_claims[TL_NAME_NUMBERS][NAMING_FORMS];
static void *_Atomic claims;

/* A header's path depends on where it was included from, and a template's signature on its
 * arguments, which follow " [". Neither makes another function. */
static uint64_t identify(const tl_function_source *source)
{
    const char *file = source->file, *signature = source->signature ? source->signature : "";
    for (const char *dots; (dots = strstr(file, "./"));)
        file = dots + 2;
    bool is_template = strstr(signature, " [") != NULL;
    uint32_t place =
        (uint32_t)tl_hash_bytes(source->line, signature, is_template ? 0 : strlen(signature));
    return (tl_hash_bytes(1, file, strlen(file)) | 1) << 32 | place;
}

/* Returns the function that has the name now, which is `function` if the name was free. */
static uint64_t claim(uint32_t name, naming_form form, uint64_t function)
{
    name_claims *table = name >= TL_FIRST_NAME ? tl_map_once(&claims, sizeof *table) : NULL;
    uint64_t holder = 0;
    return !table || atomic_compare_exchange_strong(&(*table)[name][form], &holder, function)
               ? function
               : holder;
}

static uint32_t unique_name(const tl_function_source *source, naming_form form)
{
    enum { LONGEST_STEM = 800, LONGEST_FILE = 160 }; /* which leave room for the numbers */
    uint64_t function = identify(source);
    uint32_t name = tl_name_add(source->name);
    uint64_t holder = claim(name, form, function);
    /* A line number changes with every edit, so it is left out where the file is enough. */
    bool is_in_same_file = holder >> 32 == function >> 32;
    for (unsigned attempt = is_in_same_file ? 1 : 0; holder != function; attempt++) {
        char text[TL_LONGEST_NAME + 1], line[48] = "";
        if (attempt)
            tl_format(line, sizeof line, attempt == 1 ? ":%llu" : ":%llu, #%u",
                      (unsigned long long)source->line, attempt);
        tl_format(text, sizeof text, "%.*s (%.*s%s)", LONGEST_STEM, source->name, LONGEST_FILE,
                  tl_base_name(source->file), line);
        name = tl_name_add(text);
        holder = claim(name, form, function);
    }
    return name;
}

uint32_t tl_instrumented_name(const tl_function_source *source)
{
    return unique_name(source, BY_HOOK);
}

/* Walks back over the qualifiers, to the return type. */
static const char *start_of(const char *signature, const char *at)
{
    for (int depth = 0; at > signature && (depth || !strchr(" *&", at[-1])); at--)
        depth += !!strchr(">)", at[-1]) - !!strchr("<(", at[-1]);
    static const char *const unnamed[] = {"{anonymous}::", "(anonymous namespace)::"};
    for (size_t i = 0; i < TL_COUNT(unnamed); i++)
        at += tl_starts_with(at, unnamed[i]) ? strlen(unnamed[i]) : 0;
    return at;
}

/* A C++ function's name with its classes and namespaces, from its __func__ and its
 * __PRETTY_FUNCTION__. The result may be in `room`. */
static const char *qualified_name(const char *name, const char *signature, char *room, size_t size)
{
    const char *end = NULL;
    for (const char *at = signature; (at = strstr(at, "::")); at += 2) {
        if (tl_starts_with(at + 2, name) && at[2 + strlen(name)] == '(')
            end = at + 2 + strlen(name);
        else if (tl_starts_with(at + 2, "<lambda(") && strstr(at, ")>")) /* gcc's spelling */
            end = strstr(at, ")>") + 2;
    }
    if (!end)
        return name;
    bool is_lambda = end[-1] == '>' && *end != '(';
    const char *start = start_of(signature, is_lambda ? end : end - strlen(name));
    size_t length = TL_MIN((size_t)(end - start), size - 1);
    room[length] = '\0';
    return memcpy(room, start, length);
}

typedef struct site_naming {
    const tally_site_ *site;
    uint32_t name;
} site_naming;

static void name_site(void *argument)
{
    TL_KEEP_ERRNO;
    site_naming *naming = argument;
    const tally_site_ *site = naming->site;
    char room[256];
    const char *text = site->signature
                           ? qualified_name(site->name, site->signature, room, sizeof room)
                           : site->name;
    /* Only a site with a line has the field `file`: the first release's had neither. */
    naming->name =
        site->line
            ? unique_name(&(tl_function_source){text, site->file, site->signature, site->line},
                          BY_MACRO)
            : tl_name_add(text);
}

uint32_t tl_site_name(const tally_site_ *site)
{
    site_naming naming = {site, 0};
    if (!tl_on_own_stack(TL_STACK_USUAL, name_site, &naming))
        tl_span_troubles[TL_OUT_OF_MEMORY] = true;
    return naming.name;
}

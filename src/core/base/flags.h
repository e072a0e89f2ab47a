/* Command-line flags, parsed and explained from one table.
 *
 * getopt_long keeps global state that belongs to the host, so the library cannot use it. */
#ifndef TL_CORE_BASE_FLAGS_H
#define TL_CORE_BASE_FLAGS_H

#include "core/base/error.h"
#include "core/base/memory.h"
#include "core/base/text.h"

typedef enum tl_flag_type {
    TL_FLAG_SWITCH,  /* bool */
    TL_FLAG_TEXT,    /* const char * */
    TL_FLAG_MODE,    /* const char *: "" for --flag alone, else what follows the = */
    TL_FLAG_TEXTS,   /* tl_strings: the flag may be repeated */
    TL_FLAG_WORDS,   /* the same, taking a value for each word of its placeholder */
    TL_FLAG_COUNT,   /* uint64_t, at least 1 */
    TL_FLAG_SECONDS, /* double, above 0; "ms", "s" or "m" may follow */
    TL_FLAG_TABLE,   /* not a flag: more flags, whose offsets count from this one's */
} tl_flag_type;

/* A table ends with a row of zeros. */
typedef struct tl_flag {
    const char *name; /* without the dashes */
    tl_flag_type type;
    size_t offset; /* of its value in the options struct */
    const char *placeholder, *help;
    const struct tl_flag *table;
} tl_flag;

/* Rows of a table: TL_FLAG(my_options, "out", TEXT, out, "FILE", "save it there"). */
#define TL_FLAG(options, name, type, member, placeholder, help)                  \
    {                                                                            \
        name, TL_FLAG_##type, offsetof(options, member), placeholder, help, NULL \
    }
#define TL_FLAGS(options, member, table)                                  \
    {                                                                     \
        NULL, TL_FLAG_TABLE, offsetof(options, member), NULL, NULL, table \
    }

typedef struct tl_arguments {
    tl_arena arena;   /* holds the lists; the caller frees it */
    tl_strings words; /* what is not a flag */
    char **command;   /* what follows "--", or NULL */
    bool help;
    bool word_starts_command; /* set by the caller: "--" may be left out */
} tl_arguments;

/* Parses the NULL-terminated `argv`, which does not include the program's name. */
int tl_flags_parse(const tl_flag *flags, char **argv, void *options, tl_arguments *arguments,
                   tally_error *err);

void tl_flags_help(const tl_flag *flags, tl_text *out);

/* The flag of this name, or NULL. `*offset`, unless that is NULL, gets its place in the options. */
const tl_flag *tl_flag_find(const tl_flag *flags, const char *name, size_t *offset);

#endif

/* How structs map to JSON. Writing, reading, copying, merging and the schema all work from these
 * tables, so a new field needs one line. Keys are a released format: add, but never rename or
 * remove. */
#ifndef TL_CORE_JSON_SHAPE_H
#define TL_CORE_JSON_SHAPE_H

#include "core/base/memory.h"

typedef enum tl_field_type {
    TL_STRING,    /* const char *; empty when NULL */
    TL_STRINGS,   /* tl_strings */
    TL_NUMBER,    /* double; empty when NaN */
    TL_NUMBERS,   /* tl_reals */
    TL_AMOUNTS,   /* tl_amounts, as {"name": number} */
    TL_INTEGER,   /* uint64_t; empty when 0 */
    TL_PARENT,    /* int64_t, an earlier index in the same array; empty when -1 */
    TL_BOOLEAN,   /* bool; empty when false */
    TL_HISTOGRAM, /* tl_histogram, as [[bucket, count]] */
    TL_OBJECT,    /* a pointer to a struct of `shape`; empty when NULL */
    TL_EMBEDDED,  /* a struct of `shape`, whose fields join this object's; it has no key */
    TL_ARRAY,     /* a TL_LIST of structs of `shape` */
    TL_MAP,       /* the same, where each starts with its name, which becomes its key */
} tl_field_type;

/* An empty field is left out of the file, unless it has one of these. */
typedef enum tl_presence {
    TL_OPTIONAL,
    TL_ALWAYS,   /* written as null, 0 or [] */
    TL_REQUIRED, /* the same, and a file without it is refused */
} tl_presence;

/* What becomes of a field when core/run/merge/fields.h adds parts together. */
typedef enum tl_merge_rule {
    /* Numbers are added, and one that is missing in any part is missing in the sum. A flag is set
     * if any part's is, a string is the first that is known, and a list is appended. */
    TL_ADDED,
    TL_IF_KNOWN, /* the same, but a part that lacks the number adds nothing */
    TL_IDENTITY, /* items of a list that agree in these fields are added together */
    TL_GREATEST,
    TL_LEAST,
    TL_IF_AGREED, /* it is kept only if every part agrees */
    TL_OR_MIXED,  /* a string that becomes "mixed" if they do not */
    TL_OF_LEADER, /* it is that of the part with the greatest value in the field that `leads` */
    TL_OF_FIRST,  /* a list that is that of the first part that has any */
    TL_BY_CALLER, /* it is left alone */
} tl_merge_rule;

typedef struct tl_field {
    const char *key;
    size_t offset;
    tl_field_type type;
    tl_presence presence;
    const struct tl_shape *shape;
    tl_merge_rule merge;
    bool leads;
} tl_field;

typedef struct tl_shape {
    size_t size;
    const tl_field *fields;
    size_t count;
} tl_shape;

/* TL_FIELD(tl_figure, low, TL_NUMBER, TL_ALWAYS): the member's name is the key. */
#define TL_FIELD(owner, member, ...)                                           \
    {                                                                          \
        .key = #member, .offset = offsetof(owner, member), .type = __VA_ARGS__ \
    }
#define TL_SHAPE(owner, table)                \
    {                                         \
        sizeof(owner), table, TL_COUNT(table) \
    }

typedef struct tl_amount {
    const char *name;
    double value;
} tl_amount;
typedef TL_LIST(tl_amount) tl_amounts;

/* The value under a name; NaN if there is none, or if the name is NULL. */
double tl_amount_of(const tl_amounts *amounts, const char *name);

/* The size of each item of a field that is a list. */
size_t tl_field_item_size(const tl_field *field);

/* Makes every field of a zeroed struct empty, and returns it. NULL is passed on. */
void *tl_shape_clear(const tl_shape *shape, void *object);

/* A new struct with every field empty, alone or at the end of a list; NULL when out of memory. */
void *tl_shape_new(const tl_shape *shape, tl_arena *arena);
void *tl_shape_push(const tl_shape *shape, tl_arena *arena, void *list);

#endif

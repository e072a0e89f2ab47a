/* JSON as a tree, for texts whose keys are not ours: Google Benchmark's files, and MCP messages. */
#ifndef TL_CORE_JSON_VALUE_H
#define TL_CORE_JSON_VALUE_H

#include "core/base/memory.h"
#include "core/json/scan.h"

typedef enum tl_json_type {
    TL_JSON_ABSENT,
    TL_JSON_NULL,
    TL_JSON_FALSE,
    TL_JSON_TRUE,
    TL_JSON_NUMBER,
    TL_JSON_STRING,
    TL_JSON_ARRAY,
    TL_JSON_OBJECT,
} tl_json_type;

typedef struct tl_json {
    const char *key; /* in an object */
    tl_json_type type;
    double number;      /* NaN unless it is one */
    const char *string; /* NULL unless it is one */
    TL_LIST(struct tl_json) items;
    const char *start; /* the value as the scanner's text has it */
    size_t length;
} tl_json;

/* Takes the next value. Bad text shows in the scanner, and lack of memory in the arena. */
tl_json tl_json_read(tl_scanner *scanner, tl_arena *arena);

/* Never NULL: what is not there, or is not in an object, is TL_JSON_ABSENT. */
const tl_json *tl_json_member(const tl_json *object, const char *key);

#endif

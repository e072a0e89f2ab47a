#include "core/json/value.h"

#include <math.h>

/* The text is known to be valid, which also bounds the recursion. */
static tl_json read_valid(tl_scanner *s, tl_arena *arena, const char *key)
{
    tl_json value = {key, TL_JSON_NUMBER, NAN, .start = s->at};
    bool keyed = tl_scan_take(s, "{");
    if (keyed || tl_scan_take(s, "[")) {
        value.type = keyed ? TL_JSON_OBJECT : TL_JSON_ARRAY;
        for (size_t i = 0; (keyed ? tl_scan_member : tl_scan_item)(s, i); i++)
            TL_APPEND(arena, &value.items,
                      read_valid(s, arena,
                                 keyed ? tl_arena_copy(arena, tl_text_string(&s->string)) : NULL));
    } else if (tl_scan_string(s)) {
        value.type = TL_JSON_STRING;
        value.string = tl_arena_copy(arena, tl_text_string(&s->string));
    } else if (tl_scan_take(s, "true")) {
        value.type = TL_JSON_TRUE;
    } else if (tl_scan_take(s, "false")) {
        value.type = TL_JSON_FALSE;
    } else if (tl_scan_take(s, "null")) {
        value.type = TL_JSON_NULL;
    } else {
        tl_scan_number(s, &value.number);
    }
    value.length = (size_t)(s->at - value.start);
    while (value.start[value.length - 1] <= ' ') /* a value ends with an ASCII character */
        value.length--;
    return value;
}

tl_json tl_json_read(tl_scanner *scanner, tl_arena *arena)
{
    const char *start = scanner->at;
    tl_scan_skip(scanner);
    if (scanner->fault)
        return (tl_json){.number = NAN};
    scanner->at = start;
    tl_json value = read_valid(scanner, arena, NULL);
    arena->failed |= scanner->string.failed;
    return value;
}

const tl_json *tl_json_member(const tl_json *object, const char *key)
{
    static const tl_json absent = {.number = NAN};
    const tl_json *found = TL_FIND(&object->items, key);
    return found ? found : &absent;
}

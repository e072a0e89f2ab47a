#include "control/scan.h"

#include "base/format.h"
#include "stats/histogram.h"
#include <math.h>
#include <string.h>

typedef struct scanner {
    const char *at;
    tl_arena *arena;
} scanner;

static bool take(scanner *s, const char *token)
{
    s->at += strspn(s->at, " \n");
    if (strncmp(s->at, token, strlen(token)) != 0)
        return false;
    s->at += strlen(token);
    return true;
}

/* Steps over a string's body and closing quote. */
static bool pass_string(scanner *s)
{
    for (; *s->at != '"'; s->at++)
        if (!*s->at || (*s->at == '\\' && !*++s->at))
            return false;
    s->at++;
    return true;
}

static bool scan_string(scanner *s, const char **string)
{
    if (!take(s, "\""))
        return false;
    const char *in = s->at;
    char *out = pass_string(s) ? tl_arena_alloc(s->arena, (size_t)(s->at - in), 1) : NULL;
    for (*string = out; out && in < s->at - 1; in++) {
        if (*in != '\\' || *++in != 'u') {
            *out++ = *in;
            continue;
        }
        char hex[8];
        uint64_t point;
        tl_format(hex, sizeof hex, "0x%.4s", in + 1);
        if (strlen(hex) != 6 || !tl_parse_u64(hex, &point) || point >= 0xa0)
            return false;
        if (point >= 0x80)
            *out++ = (char)0xc2;
        *out++ = (char)point;
        in += 4;
    }
    return out;
}

static bool scan_number(scanner *s, double *number)
{
    *number = NAN;
    if (take(s, "null"))
        return true;
    const char *end = tl_scan_real(s->at, number);
    s->at = end ? end : s->at;
    return end;
}

static bool scan_whole(scanner *s, uint64_t *whole)
{
    double number;
    if (!scan_number(s, &number) || !(number >= 0 && number < 1e19))
        return false;
    *whole = (uint64_t)number;
    return true;
}

static bool skip_value(scanner *s)
{
    for (size_t depth = 0; *s->at;) {
        char c = *s->at;
        if (!depth && (c == ',' || c == '}'))
            return true;
        s->at++;
        depth += (size_t)((c == '{' || c == '[') - (c == '}' || c == ']'));
        if (c == '"' && !pass_string(s))
            return false;
    }
    return false;
}

static bool scan_object(scanner *s, const tl_shape *shape, char *object, size_t index);

static bool scan_item(scanner *s, const tl_field *field, void *list, bool keyed)
{
    uint64_t bucket = 0, count = 0;
    if (field->type == TL_HISTOGRAM) {
        bool good = take(s, "[") && scan_whole(s, &bucket) && bucket < TL_BUCKETS && take(s, ",") &&
                    scan_whole(s, &count) && take(s, "]");
        if (good)
            tl_histogram_add(s->arena, list, (unsigned)bucket, count);
        return good;
    }
    size_t index = tl_list_view(list).count;
    void *item = tl_list_push(s->arena, list, tl_field_item_size(field));
    if (!item || (keyed && !(scan_string(s, item) && take(s, ":"))))
        return false;
    if (field->shape)
        return scan_object(s, field->shape, item, index);
    if (field->type == TL_STRINGS)
        return scan_string(s, item);
    return scan_number(s, keyed ? &((tl_amount *)item)->value : item);
}

static bool scan_list(scanner *s, const tl_field *field, void *list)
{
    bool keyed = field->type == TL_MAP || field->type == TL_AMOUNTS;
    if (!take(s, keyed ? "{" : "["))
        return false;
    for (bool first = true; !take(s, keyed ? "}" : "]"); first = false)
        if (!(first || take(s, ",")) || !scan_item(s, field, list, keyed))
            return false;
    return true;
}

static bool scan_value(scanner *s, const tl_field *field, void *member, size_t index)
{
    if (take(s, "null"))
        return true;
    switch (field->type) {
    case TL_STRING:
        return scan_string(s, member);
    case TL_NUMBER:
        return scan_number(s, member);
    case TL_INTEGER:
        return scan_whole(s, member);
    case TL_PARENT:
        return scan_whole(s, member) && *(uint64_t *)member < index;
    case TL_BOOLEAN:
        *(bool *)member = take(s, "true");
        return *(bool *)member || take(s, "false");
    case TL_OBJECT: {
        void *object = tl_arena_alloc(s->arena, 1, field->shape->size);
        memcpy(member, &object, sizeof object);
        return object && scan_object(s, field->shape, object, 0);
    }
    default:
        return scan_list(s, field, member);
    }
}

/* Moves `*object` to the struct that has the field, which may be an embedded one. */
static const tl_field *find_field(const tl_shape *shape, const char *key, char **object)
{
    for (const tl_field *field = shape->fields; field < shape->fields + shape->count; field++) {
        if (field->type != TL_EMBEDDED && strcmp(field->key, key) == 0)
            return field;
        char *inner = *object + field->offset;
        const tl_field *found =
            field->type == TL_EMBEDDED ? find_field(field->shape, key, &inner) : NULL;
        if (found) {
            *object = inner;
            return found;
        }
    }
    return NULL;
}

static bool has_required_strings(const tl_shape *shape, const char *object)
{
    for (const tl_field *field = shape->fields; field < shape->fields + shape->count; field++)
        if (field->type == TL_STRING && field->presence == TL_REQUIRED &&
            !*(const char *const *)(object + field->offset))
            return false;
    return true;
}

static bool scan_object(scanner *s, const tl_shape *shape, char *object, size_t index)
{
    tl_shape_clear(shape, object);
    if (!take(s, "{"))
        return false;
    for (bool first = true; !take(s, "}"); first = false) {
        const char *key;
        if (!(first || take(s, ",")) || !scan_string(s, &key) || !take(s, ":"))
            return false;
        char *owner = object;
        const tl_field *field = find_field(shape, key, &owner);
        if (field ? !scan_value(s, field, owner + field->offset, index) : !skip_value(s))
            return false;
    }
    return has_required_strings(shape, object);
}

bool tl_scan(const char *text, const tl_shape *shape, void *object, tl_arena *arena)
{
    memset(object, 0, shape->size);
    return scan_object(&(scanner){text, arena}, shape, object, 0) && !arena->failed;
}

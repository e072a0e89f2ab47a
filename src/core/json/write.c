#include "core/json/write.h"

#include "core/base/format.h"
#include "core/stats/histogram.h"
#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Containers nested deeper than this are written on one line. */
enum { DEEPEST_BROKEN = 2 };

void tl_json_string(tl_text *out, const char *string)
{
    tl_text_put(out, "\"");
    while (*string) {
        uint32_t point;
        size_t length = tl_utf8_decode(string, &point);
        if (!length)
            tl_text_format(out, "\\\\x%02x", (unsigned char)*string);
        else if (point == '"' || point == '\\')
            tl_text_format(out, "\\%c", *string);
        else if (point < 0x20 || (point >= 0x7f && point < 0xa0))
            tl_text_format(out, "\\u%04x", (unsigned)point);
        else
            tl_text_add(out, string, length);
        string += length ? length : 1;
    }
    tl_text_put(out, "\"");
}

void tl_json_number(tl_text *out, double number)
{
    char digits[32] = "null";
    double size = fabs(number);
    /* Most figures are wholes or halves, which this writes many times faster than formatting. */
    if (size < 9e18 && 2 * size == (double)(uint64_t)(2 * size)) {
        char *end = digits + sizeof digits, *first = end;
        uint64_t rest = (uint64_t)size;
        do
            *--first = (char)('0' + rest % 10);
        while (rest /= 10);
        if (number < 0)
            *--first = '-';
        tl_text_add(out, first, (size_t)(end - first));
        if ((double)(uint64_t)size != size)
            tl_text_put(out, ".5");
        return;
    }
    double back = NAN;
    for (int precision = 15; isfinite(number) && back != number && precision <= 17; precision++) {
        tl_format(digits, sizeof digits, "%.*g", precision, number);
        tl_parse_real(digits, &back);
    }
    tl_text_put(out, digits);
}

static bool is_empty(const tl_field *field, const void *member)
{
    switch (field->type) {
    case TL_STRING:
        return !*(const char *const *)member;
    case TL_NUMBER:
        return !isfinite(*(const double *)member);
    case TL_INTEGER:
        return !*(const uint64_t *)member;
    case TL_PARENT:
        return *(const int64_t *)member < 0;
    case TL_BOOLEAN:
        return !*(const bool *)member;
    case TL_OBJECT:
        return !memcmp(member, &(void *){NULL}, sizeof(void *));
    default:
        return !tl_list_view(member).count;
    }
}

/* An array or object being written. */
typedef struct container {
    tl_text *out;
    size_t depth, written;
    bool broken;
} container;

static container open_container(tl_text *out, const char *bracket, size_t depth, bool may_break)
{
    tl_text_put(out, bracket);
    return (container){out, depth, 0, may_break && depth <= DEEPEST_BROKEN};
}

static void break_line(const container *c, size_t depth)
{
    tl_text_put(c->out, "\n");
    tl_text_repeat(c->out, ' ', depth);
}

static void next_item(container *c, const char *key)
{
    if (c->written++)
        tl_text_put(c->out, c->broken ? "," : ", ");
    if (c->broken)
        break_line(c, c->depth + 1);
    if (key) {
        tl_json_string(c->out, key);
        tl_text_put(c->out, ": ");
    }
}

static void close_container(const container *c, const char *bracket)
{
    if (c->broken && c->written)
        break_line(c, c->depth);
    tl_text_put(c->out, bracket);
}

static void write_object(tl_text *out, const tl_shape *shape, const void *object, size_t depth);

static void write_item(container *c, const tl_field *field, const void *items, size_t i)
{
    if (field->type == TL_STRINGS) {
        next_item(c, NULL);
        tl_json_string(c->out, ((const char *const *)items)[i]);
    } else if (field->type == TL_NUMBERS) {
        next_item(c, NULL);
        tl_json_number(c->out, ((const double *)items)[i]);
    } else if (field->type == TL_AMOUNTS) {
        next_item(c, ((const tl_amount *)items)[i].name);
        tl_json_number(c->out, ((const tl_amount *)items)[i].value);
    } else if (field->type == TL_HISTOGRAM) {
        const tl_bucket *bucket = (const tl_bucket *)items + i;
        tl_text_format(c->out, "%s[%" PRIu64 ",%" PRIu64 "]", i ? "," : "", bucket->index,
                       bucket->count);
    } else {
        const char *item = (const char *)items + i * field->shape->size;
        next_item(c, field->type == TL_MAP ? *(const char *const *)item : NULL);
        write_object(c->out, field->shape, item, c->depth + 1);
    }
}

static void write_list(tl_text *out, const tl_field *field, const void *member, size_t depth)
{
    bool keyed = field->type == TL_MAP || field->type == TL_AMOUNTS;
    tl_any_list list = tl_list_view(member);
    container c = open_container(out, keyed ? "{" : "[", depth, field->shape);
    for (size_t i = 0; i < list.count; i++)
        write_item(&c, field, list.items, i);
    close_container(&c, keyed ? "}" : "]");
}

static void write_value(tl_text *out, const tl_field *field, const void *member, size_t depth)
{
    tl_field_type type = field->type;
    if ((type == TL_STRING || type == TL_PARENT || type == TL_OBJECT) && is_empty(field, member)) {
        tl_text_put(out, "null");
    } else if (type == TL_STRING) {
        tl_json_string(out, *(const char *const *)member);
    } else if (type == TL_NUMBER) {
        tl_json_number(out, *(const double *)member);
    } else if (type == TL_INTEGER || type == TL_PARENT) {
        tl_text_format(out, "%" PRIu64, TL_MIN(*(const uint64_t *)member, (uint64_t)INT64_MAX));
    } else if (type == TL_BOOLEAN) {
        tl_text_put(out, *(const bool *)member ? "true" : "false");
    } else if (type == TL_OBJECT) {
        const void *object;
        memcpy(&object, member, sizeof object);
        write_object(out, field->shape, object, depth);
    } else {
        write_list(out, field, member, depth);
    }
}

static void write_fields(container *c, const tl_shape *shape, const char *object)
{
    for (const tl_field *field = shape->fields; field < shape->fields + shape->count; field++) {
        if (field->type == TL_EMBEDDED) {
            write_fields(c, field->shape, object + field->offset);
        } else if (field->presence != TL_OPTIONAL || !is_empty(field, object + field->offset)) {
            next_item(c, field->key);
            write_value(c->out, field, object + field->offset, c->depth + 1);
        }
    }
}

static void write_object(tl_text *out, const tl_shape *shape, const void *object, size_t depth)
{
    container c = open_container(out, "{", depth, depth < DEEPEST_BROKEN);
    write_fields(&c, shape, object);
    close_container(&c, "}");
}

void tl_json_write(tl_text *out, const tl_shape *shape, const void *object)
{
    write_object(out, shape, object, 0);
    tl_text_put(out, "\n");
}

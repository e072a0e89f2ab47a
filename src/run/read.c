#include "run/read.h"

#include "run/decode.h"
#include <jansson.h>
#include <math.h>
#include <string.h>

/* A step on the way down to a value, kept so that an error can say where it is. */
typedef struct trail {
    const struct trail *up;
    const char *key; /* NULL in an array */
    size_t index;
} trail;

typedef struct reader {
    const char *path;
    tl_arena *arena;
    tally_error *err;
} reader;

static void spell(tl_text *out, const trail *at)
{
    if (at->up)
        spell(out, at->up);
    if (at->key)
        tl_text_format(out, "%s%s", at->up ? "." : "", at->key);
    else
        tl_text_format(out, "[%zu]", at->index);
}

static int expected(const reader *r, const trail *at, const char *what)
{
    tl_text where = {0};
    if (at)
        spell(&where, at);
    tl_error_set(r->err, EINVAL, "'%s' is damaged: %s should be %s; restore it, or measure again",
                 r->path, tl_text_string(&where), what);
    tl_text_free(&where);
    return -EINVAL;
}

/* jq and spreadsheets write whole numbers as 1e3 or 1000.0. */
static bool get_whole(const json_t *json, uint64_t *whole)
{
    double number = json_number_value(json);
    if (!json_is_number(json) || number < 0 || number >= 1.8e19)
        return false;
    *whole = json_is_integer(json) ? (uint64_t)json_integer_value(json) : (uint64_t)number;
    return (double)*whole == number;
}

static int read_number(const reader *r, const trail *at, const json_t *json, double *number)
{
    if (!json_is_number(json) && !json_is_null(json))
        return expected(r, at, "a number");
    *number = json_is_null(json) ? NAN : json_number_value(json);
    return 0;
}

static int read_string(const reader *r, const trail *at, const json_t *json, const char **string)
{
    *string = tl_arena_copy(r->arena, json_string_value(json));
    return *string ? 0 : expected(r, at, "a string");
}

static int read_bucket(const reader *r, const trail *at, const json_t *json, tl_histogram *into)
{
    uint64_t index = 0, count = 0;
    if (!get_whole(json_array_get(json, 0), &index) || index >= TL_BUCKETS ||
        !get_whole(json_array_get(json, 1), &count))
        return expected(r, at, "a [bucket, count] pair");
    tl_histogram_add(r->arena, into, (unsigned)index, count);
    return 0;
}

static int read_object(const reader *r, const trail *at, json_t *json, const tl_shape *shape,
                       char *object);

static int read_item(const reader *r, const trail *at, json_t *json, const tl_field *field,
                     void *list)
{
    if (field->type == TL_HISTOGRAM)
        return read_bucket(r, at, json, list);
    void *item = tl_list_push(r->arena, list, tl_field_item_size(field));
    if (!item)
        return tl_no_memory(r->err);
    if (at->key)
        *(const char **)item = tl_arena_copy(r->arena, at->key);
    if (field->shape)
        return read_object(r, at, json, field->shape, tl_shape_clear(field->shape, item));
    if (field->type == TL_STRINGS)
        return read_string(r, at, json, item);
    return read_number(r, at, json, at->key ? &((tl_amount *)item)->value : item);
}

static int read_list(const reader *r, const trail *at, json_t *json, const tl_field *field,
                     void *list)
{
    bool keyed = field->type == TL_MAP || field->type == TL_AMOUNTS;
    if (keyed ? !json_is_object(json) : !json_is_array(json))
        return expected(r, at, keyed ? "an object" : "an array");
    size_t count = keyed ? json_object_size(json) : json_array_size(json);
    tl_any_list exact_fit = {.capacity = field->type == TL_HISTOGRAM ? 0 : count};
    exact_fit.items = tl_arena_alloc(r->arena, exact_fit.capacity, tl_field_item_size(field));
    if (!exact_fit.items)
        return tl_no_memory(r->err);
    memcpy(list, &exact_fit, sizeof exact_fit);
    int status = 0;
    void *entry = json_object_iter(json);
    for (size_t i = 0; i < count && !status; i++, entry = json_object_iter_next(json, entry)) {
        trail here = {at, keyed ? json_object_iter_key(entry) : NULL, i};
        json_t *item = keyed ? json_object_iter_value(entry) : json_array_get(json, i);
        status = read_item(r, &here, item, field, list);
    }
    return status;
}

static int read_value(const reader *r, const trail *at, json_t *json, const tl_field *field,
                      void *member)
{
    switch (field->type) {
    case TL_STRING:
        return read_string(r, at, json, member);
    case TL_NUMBER:
        return read_number(r, at, json, member);
    case TL_INTEGER:
        return get_whole(json, member) ? 0 : expected(r, at, "a whole number");
    case TL_PARENT:
        if (!get_whole(json, member) || !at->up || *(uint64_t *)member >= at->up->index)
            return expected(r, at, "null, or the index of an earlier item");
        return 0;
    case TL_BOOLEAN:
        *(bool *)member = json_is_true(json);
        return json_is_boolean(json) ? 0 : expected(r, at, "true or false");
    case TL_OBJECT: {
        void *object = tl_shape_new(field->shape, r->arena);
        memcpy(member, &object, sizeof object);
        return object ? read_object(r, at, json, field->shape, object) : tl_no_memory(r->err);
    }
    default:
        return read_list(r, at, json, field, member);
    }
}

static int read_object(const reader *r, const trail *at, json_t *json, const tl_shape *shape,
                       char *object)
{
    int status = json_is_object(json) ? 0 : expected(r, at, "an object");
    for (size_t i = 0; i < shape->count && !status; i++) {
        const tl_field *field = &shape->fields[i];
        trail here = {at, field->key, 0};
        json_t *value = json_object_get(json, field->key);
        if (field->type == TL_EMBEDDED)
            status = read_object(r, at, json, field->shape, object + field->offset);
        else if (!value && field->presence == TL_REQUIRED)
            status = expected(r, &here, "present");
        else if (value && (!json_is_null(value) || field->presence == TL_REQUIRED))
            status = read_value(r, &here, value, field, object + field->offset);
    }
    return status;
}

static int parse(const char *path, const tl_text *text, json_t **json, tally_error *err)
{
    const char *bytes = tl_text_string(text), *first = bytes + strspn(bytes, " \t\r\n");
    if (first == bytes + text->length)
        return tl_fail(err, EINVAL, "'%s' is empty; save a run with --out FILE", path);
    if (*first != '{')
        return tl_fail(err, EINVAL,
                       "'%s' is not a tally run, which is a JSON object; save one "
                       "with --out FILE",
                       path);
    json_error_t error;
    *json = json_loadb(bytes, text->length, JSON_REJECT_DUPLICATES, &error);
    if (*json)
        return 0;
    if (error.position >= 0 &&
        !bytes[(size_t)error.position + strspn(bytes + error.position, " \t\r\n")])
        return tl_fail(err, EINVAL,
                       "'%s' is truncated: it ends at line %d, before its JSON does; "
                       "copy it again, or measure again",
                       path, error.line);
    return tl_fail(err, EINVAL,
                   "'%s' is not valid JSON: line %d, column %d: %s; restore it, or "
                   "measure again",
                   path, error.line, error.column, error.text);
}

int tl_json_load(const char *path, json_t **json, tally_error *err)
{
    tl_text text = {0};
    *json = NULL;
    int status = tl_decode_file(path, TL_LARGEST_RUN, &text, err);
    status = status ? status : parse(path, &text, json, err);
    tl_text_free(&text);
    return status;
}

bool tl_json_is(const json_t *json, const char *format)
{
    const char *stated = json_string_value(json_object_get(json, "format"));
    return stated && strcmp(stated, format) == 0;
}

int tl_json_read(const char *path, json_t *json, const char *format, uint64_t version,
                 const tl_shape *shape, void *object, tl_arena *arena, tally_error *err)
{
    reader r = {path, arena, err};
    uint64_t stated = 0;
    if (!tl_json_is(json, format))
        return tl_fail(err, EINVAL,
                       "'%s' is JSON, but not a tally run: it lacks \"format\": \"%s\"; "
                       "save one with --out FILE",
                       path, format);
    if (!get_whole(json_object_get(json, "version"), &stated) || !stated)
        return expected(&r, &(trail){.key = "version"}, "a whole number from 1");
    if (stated > version)
        return tl_fail(err, ENOTSUP,
                       "'%s' has format version %llu, newer than the %llu that tally " TL_VERSION
                       " reads; upgrade tally",
                       path, (unsigned long long)stated, (unsigned long long)version);
    int status = read_object(&r, NULL, json, shape, object);
    return arena->failed ? tl_no_memory(err) : status;
}

int tl_run_load(const char *path, tl_run *run, tally_error *err)
{
    tl_run_init(run);
    json_t *json;
    int status = tl_json_load(path, &json, err);
    if (!status)
        status = tl_json_read(path, json, TL_RUN_FORMAT, TL_RUN_VERSION, &tl_run_shape, run,
                              &run->arena, err);
    json_decref(json);
    return status;
}

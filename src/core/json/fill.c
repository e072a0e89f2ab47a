#include "core/json/fill.h"

#include "core/stats/histogram.h"
#include <math.h>
#include <string.h>

/* Names in a map are found by a linear search, here and in every report. */
enum { MOST_KEYS = 4096, MOST_FIELDS = 128 };

/* A step on the way down to a value, kept so that an error can say where it is. */
typedef struct trail {
    const struct trail *up;
    const char *key; /* NULL in an array */
    size_t index;
} trail;

typedef struct reader {
    const char *path;
    tl_scanner *scanner;
    tl_arena *arena;
    tally_error *err;
    tl_filler *filler;
    size_t level;
} reader;

/* A field, through any embedded structs. */
typedef struct place {
    const tl_field *field;
    char *member;
    bool seen;
} place;

static void spell(tl_text *out, const trail *at)
{
    if (at->up)
        spell(out, at->up);
    if (at->key)
        tl_text_format(out, "%s%.80s", at->up ? "." : "", at->key);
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
static bool get_whole(const reader *r, uint64_t *whole)
{
    double number;
    if (!tl_scan_number(r->scanner, &number) || !(number >= 0 && number < 1.8e19))
        return false;
    *whole = (uint64_t)number;
    return (double)*whole == number;
}

static int read_number(const reader *r, const trail *at, double *number)
{
    *number = NAN;
    if (tl_scan_take(r->scanner, "null") || tl_scan_number(r->scanner, number))
        return 0;
    return expected(r, at, "a number");
}

static const char *latest_string(const reader *r)
{
    return tl_arena_copy(r->arena, tl_text_string(&r->scanner->string));
}

static int read_string(const reader *r, const trail *at, const char **string)
{
    if (!tl_scan_string(r->scanner))
        return expected(r, at, "a string");
    *string = latest_string(r);
    return 0;
}

static int read_bucket(const reader *r, const trail *at, tl_bucket *bucket)
{
    tl_scanner *s = r->scanner;
    if (!tl_scan_take(s, "[") || !get_whole(r, &bucket->index) || bucket->index >= TL_BUCKETS ||
        !tl_scan_take(s, ",") || !get_whole(r, &bucket->count) || !tl_scan_take(s, "]"))
        return expected(r, at, "a [bucket, count] pair");
    return 0;
}

static int read_object(reader *r, const trail *at, const tl_shape *shape, char *object);

static int read_item(reader *r, const trail *at, const tl_field *field, void *item)
{
    if (field->type == TL_HISTOGRAM)
        return read_bucket(r, at, item);
    if (at->key)
        *(const char **)item = at->key;
    if (field->shape)
        return read_object(r, at, field->shape, tl_shape_clear(field->shape, item));
    if (field->type == TL_STRINGS)
        return read_string(r, at, item);
    return read_number(r, at, at->key ? &((tl_amount *)item)->value : item);
}

static int read_items(reader *r, const trail *at, const tl_field *field, size_t size, bool keyed)
{
    tl_text *draft = &r->filler->drafts[r->level - 1];
    tl_text_truncate(draft, 0);
    int status = 0;
    for (size_t i = 0; !status && (keyed ? tl_scan_member : tl_scan_item)(r->scanner, i); i++) {
        trail here = {at, keyed ? latest_string(r) : NULL, i};
        if (keyed && i == MOST_KEYS)
            return expected(r, at, "an object of at most 4,096 names");
        if (keyed && tl_list_find(&(tl_any_list){draft->bytes, i, i}, size, here.key))
            return expected(r, &here, "given once, but has a duplicate");
        tl_text_repeat(draft, 0, size);
        if (draft->failed)
            return tl_no_memory(r->err);
        status = read_item(r, &here, field, draft->bytes + i * size);
    }
    return status;
}

/* Buckets that were reordered or repeated by hand still mean the same. */
static void tidy(tl_arena *arena, tl_histogram *histogram)
{
    bool rising = true;
    TL_EACH(bucket, histogram)
        rising &= bucket->count && (bucket == histogram->items || bucket[-1].index < bucket->index);
    if (rising)
        return;
    tl_histogram untidy = *histogram;
    *histogram = (tl_histogram){0};
    tl_histogram_merge(arena, histogram, &untidy);
}

static int read_list(reader *r, const trail *at, const tl_field *field, void *list)
{
    bool keyed = field->type == TL_MAP || field->type == TL_AMOUNTS;
    if (r->level == TL_MOST_LEVELS || !tl_scan_take(r->scanner, keyed ? "{" : "["))
        return expected(r, at, keyed ? "an object" : "an array");
    size_t size = tl_field_item_size(field);
    const tl_text *draft = &r->filler->drafts[r->level++];
    int status = read_items(r, at, field, size, keyed);
    r->level--;
    size_t count = draft->length / size;
    if (status || !count)
        return status;
    tl_any_list kept = {tl_arena_dup(r->arena, draft->bytes, count, size), count, count};
    if (!kept.items)
        return tl_no_memory(r->err);
    memcpy(list, &kept, sizeof kept);
    if (field->type == TL_HISTOGRAM)
        tidy(r->arena, list);
    return 0;
}

static int read_value(reader *r, const trail *at, const tl_field *field, void *member)
{
    if (field->presence != TL_REQUIRED && tl_scan_take(r->scanner, "null"))
        return 0;
    switch (field->type) {
    case TL_STRING:
        return read_string(r, at, member);
    case TL_NUMBER:
        return read_number(r, at, member);
    case TL_INTEGER:
        return get_whole(r, member) ? 0 : expected(r, at, "a whole number");
    case TL_PARENT:
        if (!get_whole(r, member) || !at->up || *(uint64_t *)member >= at->up->index)
            return expected(r, at, "null, or the index of an earlier item");
        return 0;
    case TL_BOOLEAN:
        *(bool *)member = tl_scan_take(r->scanner, "true");
        if (*(bool *)member || tl_scan_take(r->scanner, "false"))
            return 0;
        return expected(r, at, "true or false");
    case TL_OBJECT: {
        void *object = tl_shape_new(field->shape, r->arena);
        memcpy(member, &object, sizeof object);
        return object ? read_object(r, at, field->shape, object) : tl_no_memory(r->err);
    }
    default:
        return read_list(r, at, field, member);
    }
}

static size_t list_places(const tl_shape *shape, char *object, place *places, size_t count)
{
    for (const tl_field *field = shape->fields; field < shape->fields + shape->count; field++) {
        if (field->type == TL_EMBEDDED)
            count = list_places(field->shape, object + field->offset, places, count);
        else if (count < MOST_FIELDS)
            places[count++] = (place){field, object + field->offset, false};
    }
    return count;
}

static place *find_place(place *places, size_t count, const char *key)
{
    for (size_t i = 0; i < count; i++)
        if (places[i].field->key[0] == key[0] && strcmp(places[i].field->key, key) == 0)
            return &places[i];
    return NULL;
}

static int read_object(reader *r, const trail *at, const tl_shape *shape, char *object)
{
    place places[MOST_FIELDS];
    size_t count = list_places(shape, object, places, 0);
    int status = tl_scan_take(r->scanner, "{") ? 0 : expected(r, at, "an object");
    for (size_t i = 0; !status && tl_scan_member(r->scanner, i); i++) {
        place *found = find_place(places, count, tl_text_string(&r->scanner->string));
        if (!found) {
            tl_scan_skip(r->scanner);
            continue;
        }
        trail here = {at, found->field->key, 0};
        status = found->seen ? expected(r, &here, "given once, but has a duplicate")
                             : read_value(r, &here, found->field, found->member);
        found->seen = true;
    }
    for (size_t i = 0; !status && i < count; i++)
        if (!places[i].seen && places[i].field->presence == TL_REQUIRED)
            status = expected(r, &(trail){at, places[i].field->key, 0}, "present");
    return status;
}

int tl_fill(tl_filler *filler, const char *path, tl_scanner *scanner, const tl_shape *shape,
            void *object, tl_arena *arena, tally_error *err)
{
    reader r = {.filler = filler, .path = path, .scanner = scanner, .arena = arena, .err = err};
    int status = read_object(&r, NULL, shape, object);
    if (!status && scanner->fault)
        status = tl_fail(err, EINVAL, "'%s' is not valid JSON: %s", path, scanner->fault);
    return arena->failed || scanner->string.failed ? tl_no_memory(err) : status;
}

void tl_filler_free(tl_filler *filler)
{
    for (size_t i = 0; i < TL_MOST_LEVELS; i++)
        tl_text_free(&filler->drafts[i]);
}

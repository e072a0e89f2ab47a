/* The JSON Schema, made from the tables that the writer and the reader work from. */
#include "command/export/formats.h"

typedef struct definition {
    const char *name;
    const tl_shape *shape;
} definition;

typedef struct schema_writer {
    tl_text *out;
    tl_arena *arena;
    TL_LIST(definition) definitions;
} schema_writer;

/* A shape is named after the first key that holds it. */
static void put_reference(schema_writer *w, const tl_shape *shape, const char *owner,
                          const char *key)
{
    const char *name = NULL;
    TL_EACH(known, &w->definitions)
        name = known->shape == shape ? known->name : name;
    if (!name) {
        name = TL_FIND(&w->definitions, key) ? tl_arena_format(w->arena, "%s.%s", owner, key) : key;
        TL_APPEND(w->arena, &w->definitions, {name, shape});
    }
    tl_text_format(w->out, "{\"$ref\": \"#/$defs/%s\"}", name);
}

#define MINIMUM ", \"minimum\": 0"
#define ITEMS ", \"items\": "
#define MEMBERS ", \"additionalProperties\": "
#define NUMBER "{\"type\": [\"number\", \"null\"]}"

/* Where the field has a shape, a reference to that follows `contents`. */
static const struct {
    const char *name, *contents;
} types[] = {
    [TL_STRING] = {"string", ""},
    [TL_STRINGS] = {"array", ITEMS "{\"type\": \"string\"}"},
    [TL_NUMBER] = {"number", ""},
    [TL_NUMBERS] = {"array", ITEMS NUMBER},
    [TL_AMOUNTS] = {"object", MEMBERS NUMBER},
    [TL_INTEGER] = {"integer", MINIMUM},
    [TL_PARENT] = {"integer", MINIMUM},
    [TL_BOOLEAN] = {"boolean", ""},
    [TL_HISTOGRAM] = {"array", ITEMS "{\"$ref\": \"#/$defs/bucket\"}"},
    [TL_ARRAY] = {"array", ITEMS},
    [TL_MAP] = {"object", MEMBERS},
};

static void put_field(schema_writer *w, const char *owner, const tl_field *field)
{
    tl_text_format(w->out, "\"%s\": ", field->key);
    if (field->type == TL_OBJECT) {
        tl_text_put(w->out, "{\"anyOf\": [");
        put_reference(w, field->shape, owner, field->key);
        tl_text_put(w->out, ", {\"type\": \"null\"}]}");
        return;
    }
    bool takes_null = field->presence != TL_REQUIRED || field->type == TL_NUMBER;
    tl_text_format(w->out, takes_null ? "{\"type\": [\"%s\", \"null\"]%s" : "{\"type\": \"%s\"%s",
                   types[field->type].name, types[field->type].contents);
    if (field->shape)
        put_reference(w, field->shape, owner, field->key);
    tl_text_put(w->out, "}");
}

static size_t put_fields(schema_writer *w, const char *owner, const tl_shape *shape,
                         bool only_required, size_t written)
{
    for (const tl_field *field = shape->fields; field < shape->fields + shape->count; field++) {
        if (field->type == TL_EMBEDDED) {
            written = put_fields(w, owner, field->shape, only_required, written);
        } else if (!only_required) {
            tl_text_put(w->out, written++ ? ",\n        " : "\n        ");
            put_field(w, owner, field);
        } else if (field->presence == TL_REQUIRED) {
            tl_text_format(w->out, "%s\"%s\"", written++ ? ", " : "", field->key);
        }
    }
    return written;
}

static void put_choice(tl_text *out, const char *name, const char *format, int version)
{
    tl_text_format(out,
                   "{\"$ref\": \"#/$defs/%s\", \"properties\": {\"format\": {\"const\": \"%s\"}, "
                   "\"version\": {\"const\": %d}}}",
                   name, format, version);
}

void tl_export_schema(tl_printer *printer)
{
    schema_writer w = {.out = &printer->text, .arena = &printer->scratch};
    TL_APPEND(w.arena, &w.definitions, {"run", &tl_run_shape});
    TL_APPEND(w.arena, &w.definitions, {"comparison", &tl_comparison_shape});
    tl_text_put(w.out, "{\n  \"$schema\": \"https://json-schema.org/draft/2020-12/schema\",\n"
                       "  \"title\": \"A tally run or comparison\",\n"
                       "  \"$comment\": \"Written by `tally report --schema`.\",\n"
                       "  \"if\": {\"required\": [\"format\"], \"properties\": {\"format\": "
                       "{\"const\": \"" TL_COMPARISON_FORMAT "\"}}},\n  \"then\": ");
    put_choice(w.out, "comparison", TL_COMPARISON_FORMAT, TL_COMPARISON_VERSION);
    tl_text_put(w.out, ",\n  \"else\": ");
    put_choice(w.out, "run", TL_RUN_FORMAT, TL_RUN_VERSION);
    tl_text_put(w.out, ",\n  \"$defs\": {\n");
    for (size_t i = 0; i < w.definitions.count; i++) {
        definition d = w.definitions.items[i];
        tl_text_format(w.out, "    \"%s\": {\n      \"type\": \"object\",\n      \"required\": [",
                       d.name);
        put_fields(&w, d.name, d.shape, true, 0);
        tl_text_put(w.out, "],\n      \"properties\": {");
        put_fields(&w, d.name, d.shape, false, 0);
        tl_text_put(w.out, "\n      }\n    },\n");
    }
    tl_text_format(
        w.out,
        "    \"bucket\": {\n      \"type\": \"array\", \"minItems\": 2, \"maxItems\": 2,\n"
        "      \"prefixItems\": [{\"type\": \"integer\", \"minimum\": 0, \"maximum\": %d}, "
        "{\"type\": \"integer\", \"minimum\": 0}]\n    }\n  }\n}\n",
        TL_BUCKETS - 1);
}

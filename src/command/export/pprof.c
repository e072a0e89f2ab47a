/* pprof's profile.proto, gzipped. The numbers below are that file's field numbers. */
#include "command/export/formats.h"
#include "command/export/put.h"
#include <string.h>

#ifdef TL_HAVE_ZLIB
#include <zlib.h>
#endif

enum { SAMPLE_TYPE = 1, SAMPLE, MAPPING, LOCATION, FUNCTION, STRING, COMMENT = 13, DEFAULT_TYPE };

typedef struct pprof_writer {
    tl_printer *printer;
    tl_text message, inner;
    tl_index strings, functions, locations, mappings;
} pprof_writer;

static void put_varint(tl_text *out, uint64_t value)
{
    char bytes[10];
    size_t length = 0;
    for (; value >= 0x80; value >>= 7)
        bytes[length++] = (char)(value | 0x80);
    bytes[length++] = (char)value;
    tl_text_add(out, bytes, length);
}

static void put_integer(tl_text *out, unsigned field, uint64_t value)
{
    put_varint(out, field << 3);
    put_varint(out, value);
}

/* Empties `content`, for the next use. */
static void put_nested(tl_text *out, unsigned field, tl_text *content)
{
    put_varint(out, field << 3 | 2);
    put_varint(out, content->length);
    tl_text_add(out, tl_text_string(content), content->length);
    out->failed |= content->failed;
    tl_text_truncate(content, 0);
}

static uint64_t string_id(pprof_writer *w, const char *string)
{
    return tl_index_of(&w->strings, string ? string : "", 0);
}

/* Saying that it has its names and lines keeps pprof from looking for the binary. */
static uint64_t mapping_id(pprof_writer *w, const char *module)
{
    enum { ID = 1, FILE_NAME = 5, HAS_FUNCTIONS = 7, HAS_INLINES = 10 };
    size_t before = w->mappings.keys.count, at = tl_index_of(&w->mappings, module, 0);
    if (at == before) {
        put_integer(&w->message, ID, at + 1);
        put_integer(&w->message, FILE_NAME, string_id(w, module));
        for (unsigned field = HAS_FUNCTIONS; field <= HAS_INLINES; field++)
            put_integer(&w->message, field, 1);
        put_nested(&w->printer->text, MAPPING, &w->message);
    }
    return at + 1;
}

/* With no system name, pprof leaves the name as it is, rather than cutting out what looks like
 * C++ parameters. */
static uint64_t function_id(pprof_writer *w, const tl_tree_node *node)
{
    enum { ID = 1, NAME, FILE_NAME = 4 };
    uint64_t file = string_id(w, node->file);
    size_t before = w->functions.keys.count, at = tl_index_of(&w->functions, node->name, file);
    if (at == before) {
        put_integer(&w->message, ID, at + 1);
        put_integer(&w->message, NAME, string_id(w, node->name));
        put_integer(&w->message, FILE_NAME, file);
        put_nested(&w->printer->text, FUNCTION, &w->message);
    }
    return at + 1;
}

static uint64_t location_id(pprof_writer *w, const tl_tree_node *node, const char *program)
{
    enum { ID = 1, MAPPING_ID, LINE = 4, FUNCTION_ID = 1, LINE_NUMBER };
    const char *module = node->module ? node->module : program;
    uint64_t mapping = mapping_id(w, module), function = function_id(w, node);
    size_t before = w->locations.keys.count;
    size_t at = tl_index_of(&w->locations, module, function << 32 | (uint32_t)node->line);
    if (at == before) {
        put_integer(&w->message, ID, at + 1);
        put_integer(&w->message, MAPPING_ID, mapping);
        put_integer(&w->inner, FUNCTION_ID, function);
        put_integer(&w->inner, LINE_NUMBER, node->line);
        put_nested(&w->message, LINE, &w->inner);
        put_nested(&w->printer->text, LOCATION, &w->message);
    }
    return at + 1;
}

static void put_sample(pprof_writer *w, const tl_tree *tree, const uint64_t *locations, size_t node)
{
    enum { LOCATION_IDS = 1, VALUES };
    uint64_t any = 0;
    TL_EACH(column, &tree->columns)
        any |= tl_tree_whole(tree, tl_tree_self(column, node));
    if (!any)
        return;
    for (int64_t at = (int64_t)node; at >= 0; at = tree->nodes.items[at].parent)
        put_varint(&w->inner, locations[at]);
    put_nested(&w->message, LOCATION_IDS, &w->inner);
    TL_EACH(column, &tree->columns)
        put_varint(&w->inner, tl_tree_whole(tree, tl_tree_self(column, node)));
    put_nested(&w->message, VALUES, &w->inner);
    put_nested(&w->printer->text, SAMPLE, &w->message);
}

static void put_types(pprof_writer *w, const tl_tree *tree)
{
    enum { TYPE = 1, UNIT };
    tl_text *out = &w->printer->text;
    TL_EACH(column, &tree->columns) {
        const char *unit = strcmp(column->unit, "ns") ? column->unit : "nanoseconds";
        put_integer(&w->message, TYPE, string_id(w, column->metric));
        put_integer(&w->message, UNIT, string_id(w, unit));
        put_nested(out, SAMPLE_TYPE, &w->message);
        if (*tl_tree_caveat(column))
            put_integer(out, COMMENT,
                        string_id(w, tl_arena_format(&w->printer->scratch, "%s is %s",
                                                     column->metric, tl_tree_caveat(column))));
    }
    put_integer(out, DEFAULT_TYPE, string_id(w, tree->columns.items[0].metric));
    if (tree->per_step)
        put_integer(out, COMMENT, string_id(w, "Costs are for 1,000 steps of each benchmark"));
}

/* pprof also reads a profile that is not compressed, so zlib is optional. */
static void compress_text(TL_UNUSED tl_text *text)
{
#ifdef TL_HAVE_ZLIB
    enum { GZIP_WINDOW = 15 + 16, MEMORY_LEVEL = 8 };
    z_stream stream = {.next_in = (Bytef *)text->bytes, .avail_in = (uInt)text->length};
    if (text->failed || text->length > UINT32_MAX ||
        deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        return;
    tl_text packed = {0};
    for (int status = Z_OK; status == Z_OK;) {
        char block[1 << 16];
        stream.next_out = (Bytef *)block;
        stream.avail_out = sizeof block;
        status = deflate(&stream, Z_FINISH);
        tl_text_add(&packed, block, sizeof block - stream.avail_out);
    }
    deflateEnd(&stream);
    tl_text_free(text);
    *text = packed;
#endif
}

static int write_run(tl_printer *printer, const tl_export *export)
{
    const tl_run *run = export->run;
    const tl_tree *tree = export->tree;
    const tl_index empty = {.arena = &printer->scratch};
    pprof_writer w = {printer, {0}, {0}, empty, empty, empty, empty};
    uint64_t *locations = tl_arena_alloc(&printer->scratch, tree->nodes.count, sizeof *locations);
    string_id(&w, "");
    mapping_id(&w, tl_run_title(run));
    put_types(&w, tree);
    for (size_t i = 0; locations && i < tree->nodes.count; i++) {
        locations[i] = location_id(&w, &tree->nodes.items[i], tl_run_title(run));
        put_sample(&w, tree, locations, i);
    }
    TL_EACH(string, &w.strings.keys) {
        tl_text_visible(&w.message, string->text);
        put_nested(&printer->text, STRING, &w.message);
    }
    tl_text_free(&w.message);
    tl_text_free(&w.inner);
    compress_text(&printer->text);
    return 0;
}

const tl_export_format tl_export_as_pprof = {
    "pprof", ".pb.gz", TL_SHOWS_TREE | TL_TAKES_METRIC | TL_SHOWS_LINES | TL_IS_BINARY, write_run,
    NULL};

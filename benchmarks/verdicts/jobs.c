#include "jobs.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <expat.h>
#include <jansson.h>
#include <lauxlib.h>
#include <lz4.h>
#include <pcre2.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

enum { PIECE = 4096 };
static unsigned char packed[2 * PIECE];

/* A different piece each time, as a program's input would be. */
static char *next_piece(void)
{
    static size_t start;
    start = (start + PIECE) % TEXT_SIZE;
    return study_text + start;
}

long job_zlib(int level)
{
    static z_stream stream;
    study_require((stream.state ? deflateReset(&stream) : deflateInit(&stream, level)) == Z_OK);
    stream.next_in = (unsigned char *)next_piece();
    stream.avail_in = PIECE;
    stream.next_out = packed;
    stream.avail_out = sizeof packed;
    study_require(deflate(&stream, Z_FINISH) == Z_STREAM_END);
    return (long)stream.total_out;
}

long job_zstd(int level)
{
    static ZSTD_CCtx *context;
    context = context ? context : ZSTD_createCCtx();
    size_t size = ZSTD_compressCCtx(context, packed, sizeof packed, next_piece(), PIECE, level);
    study_require(!ZSTD_isError(size));
    return (long)size;
}

long job_lz4(bool verify)
{
    static char unpacked[PIECE];
    int size = LZ4_compress_default(next_piece(), (char *)packed, PIECE, sizeof packed);
    study_require(size > 0);
    study_require(!verify || LZ4_decompress_safe((char *)packed, unpacked, size, PIECE) == PIECE);
    return size;
}

long job_pcre2(const char *pattern, uint32_t options)
{
    static pcre2_code *code;
    static pcre2_match_data *match;
    if (!code) {
        int error;
        size_t where;
        code = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, options, &error, &where,
                             NULL);
        match = pcre2_match_data_create(1, NULL);
        study_require(code && match);
    }
    PCRE2_SPTR piece = (PCRE2_SPTR)next_piece();
    long found = 0;
    for (size_t at = 0; pcre2_match(code, piece, PIECE, at, 0, match, NULL) >= 0; found++)
        at = pcre2_get_ovector_pointer(match)[1];
    study_require(found > 0);
    return found;
}

static sqlite3 *database;

void job_sqlite_open(int flags, bool in_file, const char *pragma)
{
    static const char fill[] =
        "pragma synchronous = off; pragma journal_mode = memory;"
        "create table item(id integer primary key, name text, price integer);"
        "with recursive n(i) as (select 0 union all select i + 1 from n where i < 999)"
        "insert into item select i, 'item ' || i, i * 7919 % 1000 from n";
    char path[] = "/tmp/tally-verdicts-XXXXXX";
    if (in_file)
        study_require(close(mkstemp(path)) == 0);
    study_require(sqlite3_open_v2(in_file ? path : ":memory:", &database,
                                  SQLITE_OPEN_READWRITE | flags, NULL) == SQLITE_OK);
    study_require(sqlite3_exec(database, pragma, NULL, NULL, NULL) == SQLITE_OK);
    study_require(sqlite3_exec(database, fill, NULL, NULL, NULL) == SQLITE_OK);
    if (in_file)
        unlink(path);
}

static long first_value(sqlite3_stmt **statement, const char *sql, int key)
{
    if (!*statement)
        study_require(sqlite3_prepare_v2(database, sql, -1, statement, NULL) == SQLITE_OK);
    sqlite3_bind_int(*statement, 1, key);
    study_require(sqlite3_step(*statement) == SQLITE_ROW);
    long value = sqlite3_column_int(*statement, 0);
    sqlite3_reset(*statement);
    return value;
}

long job_sqlite_find(int key, bool prepare_again)
{
    static sqlite3_stmt *statement;
    if (prepare_again) {
        sqlite3_finalize(statement);
        statement = NULL;
    }
    return first_value(&statement, "select price from item where id = ?", key);
}

long job_sqlite_scan(void)
{
    static sqlite3_stmt *statement;
    return first_value(&statement, "select count(*) from item where price < ?", 500);
}

static void count_element(void *count, const char *name, const char **attributes)
{
    *(long *)count += *name && *attributes;
}

long job_expat(bool namespaces)
{
    enum { ELEMENTS = 40 };
    static char document[PIECE];
    static XML_Parser parser;
    if (!parser) {
        char *end = stpcpy(document, "<s:cart xmlns:s='urn:shop' id='1'>");
        for (int i = 1; i < ELEMENTS; i++)
            end += sprintf(end, "<s:item id='%d' price='%d'>a thing to buy</s:item>\n", i, 31 * i);
        sprintf(end, "</s:cart>");
        parser = namespaces ? XML_ParserCreateNS(NULL, ' ') : XML_ParserCreate(NULL);
    }
    long count = 0;
    XML_ParserReset(parser, NULL);
    XML_SetHashSalt(parser, 1);
    XML_SetUserData(parser, &count);
    XML_SetStartElementHandler(parser, count_element);
    XML_Parse(parser, document, (int)strlen(document), true);
    study_require(count == ELEMENTS);
    return count;
}

long job_jansson(size_t dump_flags)
{
    enum { KEYS = 50 };
    static json_t *object;
    if (!object) {
        json_object_seed(1);
        object = json_object();
        for (int i = 0; i < KEYS; i++) {
            char key[16];
            snprintf(key, sizeof key, "key%u", study_random() % 100000);
            json_object_set_new(object, key, json_integer(i));
        }
    }
    size_t size = json_dumpb(object, (char *)packed, sizeof packed, dump_flags);
    study_require(size > 0 && size < sizeof packed);
    return (long)size;
}

static lua_State *lua;

void job_lua_load(const char *source)
{
    lua = luaL_newstate();
    study_require(lua && !luaL_dostring(lua, source));
}

long job_lua(bool collect_garbage)
{
    lua_pushvalue(lua, 1);
    lua_call(lua, 0, 1);
    long result = (long)lua_tointeger(lua, -1);
    lua_pop(lua, 1);
    if (collect_garbage)
        lua_gc(lua, LUA_GCCOLLECT);
    return result;
}

/* Pairs from parsers, regular expressions, Lua and SQLite. */
#include "pairs.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <cJSON.h>
#include <expat.h>
#include <jansson.h>
#include <lauxlib.h>
#include <libxml/parser.h>
#include <lualib.h>
#include <pcre2.h>
#include <regex.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { RECORDS = 200, TEXT_SIZE = 16 * 1024 };

/* Lua and libxml2 seed their hash tables from the clock, so this stops it. */
time_t time(time_t *timer)
{
    if (timer)
        *timer = 0;
    return 0;
}

static char *text;
static cJSON *cjson_tree;
static json_t *jansson_tree;

static void json(size_t records)
{
    json_object_seed(1);
    text = random_json(records);
}

static void json_trees(size_t records)
{
    json(records);
    cjson_tree = cJSON_Parse(text);
    jansson_tree = json_loads(text, 0, NULL);
}

static uint64_t cjson_parse(size_t records)
{
    cJSON *tree = cJSON_Parse(text);
    REQUIRE(tree);
    cJSON_Delete(tree);
    return records;
}

static uint64_t jansson_parse(size_t records)
{
    json_t *tree = json_loads(text, 0, NULL);
    REQUIRE(tree);
    json_decref(tree);
    return records;
}

static uint64_t cjson_print(size_t records)
{
    char *printed = cJSON_PrintUnformatted(cjson_tree);
    REQUIRE(printed);
    free(printed);
    return records;
}

static uint64_t jansson_print(size_t records)
{
    char *printed = json_dumps(jansson_tree, JSON_COMPACT);
    REQUIRE(printed);
    free(printed);
    return records;
}

static void xml(size_t records)
{
    text = random_xml(records);
}

static uint64_t expat_parse(size_t records)
{
    XML_Parser parser = XML_ParserCreate(NULL);
    XML_SetHashSalt(parser, 1);
    REQUIRE(XML_Parse(parser, text, (int)strlen(text), true) == XML_STATUS_OK);
    XML_ParserFree(parser);
    return records;
}

static uint64_t libxml_parse(size_t records)
{
    xmlDoc *tree = xmlReadMemory(text, (int)strlen(text), NULL, NULL, XML_PARSE_NONET);
    REQUIRE(tree);
    xmlFreeDoc(tree);
    return records;
}

enum { SUFFIX, CHOICE, SUFFIX_COMPILED };
static const char *const patterns[] = {"[a-z]+(en|er|es)[ .]", "(th|sh|ch)[aeiou]+[nrst]"};
static pcre2_code *pcre;
static pcre2_match_data *match;
static regex_t posix;

static void compile_pattern(size_t kind)
{
    const char *pattern = patterns[kind == CHOICE];
    int error;
    size_t offset;
    text = random_prose(TEXT_SIZE);
    pcre = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, 0, &error, &offset, NULL);
    REQUIRE(pcre && regcomp(&posix, pattern, REG_EXTENDED) == 0);
    match = pcre2_match_data_create_from_pattern(pcre, NULL);
    REQUIRE(kind != SUFFIX_COMPILED || pcre2_jit_compile(pcre, PCRE2_JIT_COMPLETE) == 0);
}

static uint64_t pcre_search(size_t kind)
{
    size_t at = 0;
    while (pcre2_match(pcre, (PCRE2_SPTR)text, TEXT_SIZE, at, 0, match, NULL) > 0)
        at = pcre2_get_ovector_pointer(match)[1];
    REQUIRE(at > 0);
    return kind;
}

static uint64_t posix_search(size_t kind)
{
    const char *at = text;
    for (regmatch_t found; regexec(&posix, at, 1, &found, 0) == 0;)
        at += found.rm_eo;
    REQUIRE(at > text);
    return kind;
}

enum { LOOP, CALLS, CONCATENATE, JOIN, ARRAY, HASH, SORT, SORT_BY_FUNCTION };
#define LUA_NUMBERS "local t = {} for i = 1, 500 do t[i] = i * 7919 % 1009 end "
static const char *const scripts[] = {
    [LOOP] = "local s = 0 for i = 1, 5000 do s = s + i * i % 7 end",
    [CALLS] =
        "local function f(i) return i * i % 7 end local s = 0 for i = 1, 5000 do s = s + f(i) end",
    [CONCATENATE] = "local s = '' for i = 1, 500 do s = s .. i .. ',' end",
    [JOIN] = "local t = {} for i = 1, 500 do t[i] = i end table.concat(t, ',')",
    [ARRAY] = "local t = {} for i = 1, 3000 do t[i] = i end",
    [HASH] = "local t = {} for i = 1, 3000 do t[i * 7919] = i end",
    [SORT] = LUA_NUMBERS "table.sort(t)",
    [SORT_BY_FUNCTION] = LUA_NUMBERS "table.sort(t, function(a, b) return a < b end)"};
static lua_State *lua;

static void load_script(size_t script)
{
    lua = luaL_newstate();
    luaL_openlibs(lua);
    REQUIRE(luaL_loadstring(lua, scripts[script]) == LUA_OK);
}

static uint64_t run_script(size_t script)
{
    lua_pushvalue(lua, -1);
    REQUIRE(lua_pcall(lua, 0, 0, 0) == LUA_OK);
    return script;
}

enum { BY_INDEX, BY_SCAN, BY_KEY, GROUP, ORDER, INSERT_ORDERED, INSERT_SCATTERED };
static const char *const queries[] = {
    [BY_INDEX] = "SELECT sum(b) FROM t WHERE a BETWEEN 100 AND 300",
    [BY_SCAN] = "SELECT sum(b) FROM t WHERE +a BETWEEN 100 AND 300",
    [BY_KEY] = "SELECT name FROM t WHERE id = 777",
    [GROUP] = "SELECT b, count(*) FROM t GROUP BY b",
    [ORDER] = "SELECT id FROM t ORDER BY name LIMIT 10",
    [INSERT_ORDERED] = "INSERT INTO u SELECT id, name FROM t LIMIT 500",
    [INSERT_SCATTERED] = "INSERT INTO u SELECT id * 7919 % 10007, name FROM t LIMIT 500"};
static sqlite3 *database;
static sqlite3_stmt *statement;

static void execute(const char *sql)
{
    REQUIRE(sqlite3_exec(database, sql, NULL, NULL, NULL) == SQLITE_OK);
}

static void prepare(size_t query)
{
    REQUIRE(sqlite3_open(":memory:", &database) == SQLITE_OK);
    execute(
        "CREATE TABLE t(id INTEGER PRIMARY KEY, a, b, name); CREATE INDEX by_a ON t(a);"
        "CREATE TABLE u(id INTEGER PRIMARY KEY, name);"
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2000)"
        "INSERT INTO t SELECT i, i * 7919 % 2003, i * i % 37, 'name ' || (i * i % 1999) FROM n");
    REQUIRE(sqlite3_prepare_v2(database, queries[query], -1, &statement, NULL) == SQLITE_OK);
}

static uint64_t run_prepared(size_t query)
{
    while (sqlite3_step(statement) == SQLITE_ROW)
        continue;
    REQUIRE(sqlite3_reset(statement) == SQLITE_OK);
    if (query >= INSERT_ORDERED)
        execute("DELETE FROM u");
    return query;
}

static uint64_t run_unprepared(size_t query)
{
    execute(queries[query]);
    return query;
}

static const pair pairs[] = {
    {"json-parse",
     {{"cjson", json, cjson_parse, RECORDS}, {"jansson", json, jansson_parse, RECORDS}}},
    {"xml-parse", {{"expat", xml, expat_parse, RECORDS}, {"libxml2", xml, libxml_parse, RECORDS}}},
    {"json-print",
     {{"cjson", json_trees, cjson_print, RECORDS},
      {"jansson", json_trees, jansson_print, RECORDS}}},
    {"pcre2",
     {{"interpreted", compile_pattern, pcre_search, SUFFIX},
      {"compiled", compile_pattern, pcre_search, SUFFIX_COMPILED}}},
    {"lua-call",
     {{"inline", load_script, run_script, LOOP}, {"function", load_script, run_script, CALLS}}},
    {"regex",
     {{"pcre2", compile_pattern, pcre_search, CHOICE},
      {"libc", compile_pattern, posix_search, CHOICE}}},
    {"lua-string",
     {{"concatenate", load_script, run_script, CONCATENATE},
      {"join", load_script, run_script, JOIN}}},
    {"sqlite-range",
     {{"index", prepare, run_prepared, BY_INDEX}, {"scan", prepare, run_prepared, BY_SCAN}}},
    {"lua-table",
     {{"array", load_script, run_script, ARRAY}, {"hash", load_script, run_script, HASH}}},
    {"sqlite-prepare",
     {{"once", prepare, run_prepared, BY_KEY}, {"always", prepare, run_unprepared, BY_KEY}}},
    {"lua-sort",
     {{"plain", load_script, run_script, SORT},
      {"function", load_script, run_script, SORT_BY_FUNCTION}}},
    {"sqlite-insert",
     {{"ordered", prepare, run_prepared, INSERT_ORDERED},
      {"scattered", prepare, run_prepared, INSERT_SCATTERED}}},
    {"sqlite-sort",
     {{"group", prepare, run_prepared, GROUP}, {"order", prepare, run_prepared, ORDER}}},
};
LIST_PAIRS(pairs)

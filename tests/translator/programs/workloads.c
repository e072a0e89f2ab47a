#include "workloads.h"

#include <cjson/cJSON.h>
#include <lauxlib.h>
#include <lualib.h>
#include <malloc.h>
#include <sqlite3.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

enum { ROOM = 1 << 20 };

static _Alignas(4096) char text[ROOM], output[2 * ROOM];
static _Alignas(4096) int numbers[ROOM / sizeof(int)];
static size_t size, text_length;
static lua_State *lua;
static sqlite3 *database;
static ZSTD_CCtx *zstd;

static void require(int condition)
{
    if (!condition)
        abort();
}

static uint32_t next_random(uint32_t *state)
{
    *state = *state * 1664525 + 1013904223;
    return *state >> 8;
}

static void write_json(void)
{
    static const char *const words[] = {"alder", "birch", "cedar", "elm", "hazel", "larch", "oak"};
    uint32_t state = 1;
    char *end = text + sprintf(text, "[");
    while ((size_t)(end - text) < size) {
        uint32_t n = next_random(&state);
        end +=
            sprintf(end, "{\"id\":%u,\"name\":\"%s %s\",\"price\":%u.%02u,\"tags\":[\"%s\",%s]},",
                    n % 100000, words[n % 7], words[n / 7 % 7], n % 500, n % 97, words[n / 49 % 7],
                    n & 64 ? "true" : "null");
    }
    end[-1] = ']';
    text_length = (size_t)(end - text);
}

static void run_zlib(void)
{
    uLongf length = sizeof output;
    require(compress((Bytef *)output, &length, (const Bytef *)text, text_length) == Z_OK);
}

static void run_zstd(void)
{
    require(!ZSTD_isError(ZSTD_compressCCtx(zstd, output, sizeof output, text, text_length, 3)));
}

static void run_sqlite(void)
{
    sqlite3_stmt *insert;
    uint32_t state = 1;
    require(sqlite3_exec(database, "BEGIN", NULL, NULL, NULL) == SQLITE_OK);
    require(sqlite3_prepare_v2(database, "INSERT INTO t VALUES (?, ?)", -1, &insert, NULL) == 0);
    for (size_t i = 0; i < size; i++) {
        sqlite3_bind_int(insert, 1, (int)next_random(&state));
        sqlite3_bind_text(insert, 2, text + i, 24, SQLITE_STATIC);
        require(sqlite3_step(insert) == SQLITE_DONE);
        sqlite3_reset(insert);
    }
    sqlite3_finalize(insert);
    require(sqlite3_exec(database, "ROLLBACK", NULL, NULL, NULL) == SQLITE_OK);
}

static const char lua_source[] =
    "local function fib(n) if n < 2 then return n end return fib(n - 1) + fib(n - 2) end\n"
    "function work(n)\n"
    "  local t, sum = {}, 0\n"
    "  for i = 1, n do t[i] = 'k' .. (i * 7919 % 1009); sum = sum + fib(i % 8) end\n"
    "  table.sort(t)\n"
    "  return sum + #table.concat(t)\n"
    "end";

static void run_lua(void)
{
    lua_getglobal(lua, "work");
    lua_pushinteger(lua, (lua_Integer)size);
    require(lua_pcall(lua, 1, 0, 0) == LUA_OK);
}

static int compare_numbers(const void *a, const void *b)
{
    return (*(const int *)a > *(const int *)b) - (*(const int *)a < *(const int *)b);
}

static void run_qsort(void)
{
    uint32_t state = 1;
    for (size_t i = 0; i < size; i++)
        numbers[i] = (int)next_random(&state);
    qsort(numbers, size, sizeof *numbers, compare_numbers);
}

static void run_snprintf(void)
{
    for (size_t i = 0; i < size; i++)
        require(snprintf(output, 200, "%zu %.12s %8.3f %#zx", i, text + i, (double)i / 7, i) > 0);
}

static void run_cjson(void)
{
    cJSON *tree = cJSON_Parse(text);
    require(tree != NULL);
    cJSON_Delete(tree);
}

static const workload workloads[] = {
    {"zlib", run_zlib, 300, 200000},  {"zstd", run_zstd, 600, 1000000},
    {"sqlite", run_sqlite, 4, 4000},  {"lua", run_lua, 12, 4000},
    {"qsort", run_qsort, 150, 30000}, {"snprintf", run_snprintf, 10, 10000},
    {"cjson", run_cjson, 500, 400000}};

static void open_libraries(const workload *chosen)
{
    if (chosen->run == run_zstd)
        zstd = ZSTD_createCCtx();
    if (chosen->run == run_sqlite) {
        require(sqlite3_open(":memory:", &database) == SQLITE_OK);
        require(sqlite3_exec(database,
                             "CREATE TABLE t (k INTEGER, v TEXT); CREATE INDEX i ON t (k)", NULL,
                             NULL, NULL) == SQLITE_OK);
    }
    if (chosen->run == run_lua) {
        lua = luaL_newstate();
        luaL_openlibs(lua);
        require(luaL_dostring(lua, lua_source) == LUA_OK);
    }
}

const workload *workload_prepare(const char *name, bool is_small)
{
    for (const workload *w = workloads; w < workloads + sizeof workloads / sizeof *w; w++) {
        if (strcmp(w->name, name) == 0) {
            size = is_small ? w->test_size : w->benchmark_size;
            mallopt(M_TRIM_THRESHOLD, INT32_MAX); /* or page faults would hide the slowdown */
            write_json();
            open_libraries(w);
            return w;
        }
    }
    fprintf(stderr, "no workload is named %s\n", name);
    exit(2);
}

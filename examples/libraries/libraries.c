/* Benchmarks of three real libraries. `./dev demo` runs them. */
#include "data.h"
#include <cjson/cJSON.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>
#include <tally/bench.h>
#include <zlib.h>

enum { LOG_BYTES = 32 * 1024, ROWS = 2000 };

static Bytef packed[2 * LOG_BYTES], unpacked[LOG_BYTES];

TALLY_BENCH(zlib_deflate, b)
{
    char *log = data_access_log(LOG_BYTES);
    tally_bytes(b, LOG_BYTES);
    TALLY_LOOP(b) {
        uLongf size = sizeof packed;
        if (compress(packed, &size, (Bytef *)log, LOG_BYTES) != Z_OK)
            tally_fail(b, "compress failed");
    }
    free(log);
}

TALLY_BENCH(zlib_inflate, b)
{
    char *log = data_access_log(LOG_BYTES);
    uLongf packed_size = sizeof packed;
    compress(packed, &packed_size, (Bytef *)log, LOG_BYTES);
    tally_bytes(b, LOG_BYTES);
    TALLY_LOOP(b) {
        uLongf size = sizeof unpacked;
        tally_keep(uncompress(unpacked, &size, packed, packed_size));
    }
    if (memcmp(unpacked, log, LOG_BYTES) != 0)
        tally_fail(b, "the log did not come back as it was");
    free(log);
}

TALLY_BENCH_ARGS(cjson_parse, b, 10, 100, 1000)
{
    char *text = data_orders_json(tally_arg(b));
    tally_bytes(b, strlen(text));
    TALLY_LOOP(b) {
        cJSON *orders = cJSON_Parse(text);
        if (!orders)
            tally_fail(b, "the orders did not parse");
        cJSON_Delete(orders);
    }
    free(text);
}

TALLY_BENCH(cjson_print, b)
{
    char *text = data_orders_json(100);
    cJSON *orders = cJSON_Parse(text);
    TALLY_LOOP(b)
        free(cJSON_PrintUnformatted(orders));
    cJSON_Delete(orders);
    free(text);
}

typedef struct shop {
    sqlite3 *db;
    sqlite3_stmt *insert, *lookup;
    uint64_t seed;
} shop;

static shop open_shop(void)
{
    shop s = {.seed = 3};
    sqlite3_open(":memory:", &s.db);
    sqlite3_exec(s.db,
                 "CREATE TABLE sale(id INTEGER PRIMARY KEY, customer INT, product TEXT, cents INT);"
                 "CREATE INDEX by_customer ON sale(customer); BEGIN",
                 NULL, NULL, NULL);
    sqlite3_prepare_v2(s.db, "INSERT INTO sale VALUES(NULL, ?, ?, ?)", -1, &s.insert, NULL);
    sqlite3_prepare_v2(s.db, "SELECT sum(cents) FROM sale WHERE customer = ?", -1, &s.lookup, NULL);
    return s;
}

static void run_statement(tally_bench *b, const shop *s, sqlite3_stmt *statement, int expected)
{
    if (sqlite3_step(statement) != expected)
        tally_fail(b, "SQLite says: %s", sqlite3_errmsg(s->db));
    sqlite3_reset(statement);
}

static void add_sale(tally_bench *b, shop *s)
{
    sqlite3_bind_int(s->insert, 1, (int)(data_random(&s->seed) % 500));
    sqlite3_bind_text(s->insert, 2, data_product(&s->seed), -1, SQLITE_STATIC);
    sqlite3_bind_int(s->insert, 3, (int)(data_random(&s->seed) % 9000));
    run_statement(b, s, s->insert, SQLITE_DONE);
}

static void close_shop(const shop *s)
{
    sqlite3_finalize(s->insert);
    sqlite3_finalize(s->lookup);
    sqlite3_close(s->db);
}

/* Each insert makes the table larger, so every batch starts from an empty one. */
TALLY_BENCH(sqlite_insert, b)
{
    tally_batch(b, ROWS);
    shop s = open_shop();
    TALLY_LOOP(b)
        add_sale(b, &s);
    close_shop(&s);
}

TALLY_BENCH(sqlite_lookup, b)
{
    shop s = open_shop();
    for (int i = 0; i < ROWS; i++)
        add_sale(b, &s);
    TALLY_LOOP(b) {
        sqlite3_bind_int(s.lookup, 1, (int)(data_random(&s.seed) % 500));
        run_statement(b, &s, s.lookup, SQLITE_ROW);
    }
    close_shop(&s);
}

int main(int argc, char **argv)
{
    return tally_bench_main(argc, argv);
}

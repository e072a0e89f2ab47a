/* Prints the allocations, frees and bytes of filling a table. With 0 rows, SQLite is not used. */
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <tally/meter.h>

int main(int argc, char **argv)
{
    long rows = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    tally_meter *meter = tally_meter_open("allocs,frees,alloc-bytes", 0, NULL);
    if (rows) {
        sqlite3 *db;
        sqlite3_open(":memory:", &db);
        sqlite3_exec(db, "CREATE TABLE t(a TEXT)", NULL, NULL, NULL);
        while (rows--)
            sqlite3_exec(db, "INSERT INTO t VALUES(printf('%200d', 1))", NULL, NULL, NULL);
        sqlite3_close(db);
    }
    tally_value values[3];
    tally_meter_read(meter, values, 3);
    printf("%.0f %.0f %.0f\n", values[0].real, values[1].real, values[2].real);
    return 0;
}

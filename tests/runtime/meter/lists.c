/* Metric lists, and the user's own metrics. */
#include "runtime/meter/catalog.h"
#include "runtime/meter/meters.h"
#include <stdio.h>

static uint64_t rows, batches;

static uint64_t read_counter(void *ctx)
{
    errno = ERANGE;
    return *(uint64_t *)ctx;
}

TEST(every_name_in_the_catalog_opens_and_has_a_figure_or_a_reason)
{
    const tl_traits *entry;
    for (size_t i = 0; (entry = tl_catalog_at(i)); i++) {
        tally_meter *meter = must_open(entry->name, 0);
        bool missing = read_one(meter, 0).quality == TALLY_MISSING;
        assert_int_equal(missing, tally_meter_why(meter, 0) != NULL);
        assert_string_equal(tally_meter_unit(meter, 0), tl_metric_traits(entry->name, NULL).unit);
        tally_meter_close(meter);
    }
}

TEST(a_bad_list_says_what_is_wrong)
{
    static const char *const cases[][2] = {
        {"instrucions", "did you mean 'instructions'"},
        {"Time", "did you mean 'time'"},
        {"zzzz", "tally events"},
        {"", "empty name"},
        {"time,,cycles", "empty name"},
        {"{cycles,instructions", "no '}'"},
        {"cycles}", "pair the braces"},
        {"{cycles}:x", "cannot follow a group"},
        {"time:k", "not a perf event"},
        {"context-switches:u", "takes no :u"},
        {"cpu/event=1", "PMU/event"},
        {"x=time", "NAME=METRIC/METRIC"},
        {"time=cycles/time", "choose a new name"},
        {"x=ipc/time", "divides the ratio"},
        {"x=time/nothing-like-it", "unknown metric"},
        {"r", "unknown metric"},
        {"r12345678901234567", "unknown metric"},
        {NULL, "NULL"},
    };
    for (size_t i = 0; i < TL_COUNT(cases); i++)
        assert_contains(refusal(cases[i][0], 0), cases[i][1]);
    assert_contains(refusal("time", 1 << 20), "unknown meter flags");
    assert_contains(refusal("time,context-switches", TALLY_NO_SYSCALL), "'context-switches'");
}

TEST(the_limit_is_the_stated_one)
{
    char list[8 * TALLY_MAX_METRICS] = " time ";
    for (int i = 1; i < TALLY_MAX_METRICS; i++)
        snprintf(list + strlen(list), 8, ", time");
    tally_meter *meter = must_open(list, 0);
    assert_int_equal(tally_meter_count(meter), TALLY_MAX_METRICS);
    assert_string_equal(tally_meter_name(meter, 0), "time");
    assert_null(tally_meter_name(meter, TALLY_MAX_METRICS));
    assert_int_equal(tally_meter_read(meter, &(tally_value){0}, 1), -ENOSPC);
    tally_meter_close(meter);
    snprintf(list + strlen(list), 8, ",time");
    assert_contains(refusal(list, 0), "the limit is 64");
}

TEST(a_users_metrics_and_ratios_subtract_and_divide)
{
    rows = UINT64_MAX - 2;
    assert_int_equal(tally_metric_define("rows", "rows", read_counter, &rows), 0);
    assert_int_equal(tally_metric_define("batches", NULL, read_counter, &batches), 0);
    assert_int_equal(tally_ratio_define("batch-size", "rows", "batches"), 0);
    assert_int_equal(tally_metric_define("rows", "count", read_counter, NULL), -EEXIST);
    assert_int_equal(tally_metric_define("time", "ns", read_counter, NULL), -EEXIST);
    assert_int_equal(tally_metric_define("a,b", "ns", read_counter, NULL), -EINVAL);
    tally_meter *meter = must_open("rows,batch-size,inverse=batches/rows", 0);
    rows += 10;
    batches += 4;
    errno = 0;
    assert_counted(meter, 0, 10);
    assert_int_equal(errno, 0);
    assert_near(read_one(meter, 1).real, 2.5, 0);
    assert_near(read_one(meter, 2).real, 0.4, 0);
    assert_string_equal(tally_meter_name(meter, 2), "inverse");
    assert_string_equal(tally_meter_unit(meter, 0), "rows");
    rows -= 11;
    assert_missing(meter, 0, "went down");
    tally_meter_close(meter);
}

TEST(libpfm_names_are_encoded_or_missing_but_not_errors)
{
    tally_error err;
    static tl_metrics parsed;
    setenv("LIBPFM_FORCE_PMU", "skl", 1);
    if (tl_metrics_parse(&parsed, "INST_RETIRED:ANY_P:k", &err) && strstr(err.message, "install")) {
        print_message("skipped: %s\n", err.message);
        skip();
    }
    assert_int_equal(parsed.at[0].event.config[0] & 0xffff, 0x00c0); /* from Intel's manual */
    assert_int_equal(parsed.at[0].event.privilege, TL_KERNEL_ONLY);
    assert_contains(refusal("INST_RETIRED:NO_SUCH_MASK", 0), "libpfm4 says");
    assert_contains(refusal("INST_RETIERD", 0), "unknown metric");
}

TEST(random_lists_open_or_fail_cleanly)
{
    static const char *const parts[] = {"time", "cycles", "r1", ",", ",",  "{",    "}",
                                        "/",    "=",      ":",  "k", "uk", "\xff", " "};
    uint64_t seed = 7;
    int opened = 0;
    for (int i = 0; i < 1500; i++) {
        char list[128] = "";
        for (uint64_t length = 1 + next_random(&seed) % 6; length--;)
            snprintf(list + strlen(list), 8, "%s", parts[next_random(&seed) % TL_COUNT(parts)]);
        tally_error err;
        tally_meter *meter = tally_meter_open(list, 0, &err);
        assert_true(meter ? !err.code : err.code < 0 && err.message[0]);
        opened += meter != NULL;
        tally_meter_close(meter);
    }
    assert_in_range(opened, 20, 500);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(libpfm_names_are_encoded_or_missing_but_not_errors),
        cmocka_unit_test(every_name_in_the_catalog_opens_and_has_a_figure_or_a_reason),
        cmocka_unit_test(a_bad_list_says_what_is_wrong),
        cmocka_unit_test(the_limit_is_the_stated_one),
        cmocka_unit_test(a_users_metrics_and_ratios_subtract_and_divide),
        cmocka_unit_test(random_lists_open_or_fail_cleanly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

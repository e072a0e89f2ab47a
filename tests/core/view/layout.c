#include "core/view/table.h"
#include "core/view/units.h"
#include "support/unit.h"

TEST(numbers_have_three_figures_and_a_fitting_unit)
{
    static const struct {
        double value;
        const char *unit, *text;
    } cases[] = {
        {0.314, "ns", "0.31 ns"}, {1.8, "ns", "1.80 ns"},      {999.4, "ns", "999 ns"},
        {999.6, "ns", "1.00 µs"}, {6e9, "ns", "6.00 s"},       {2.592e14, "ns", "259200 s"},
        {0, "bytes", "0 B"},      {4096, "bytes", "4.00 KiB"}, {1000, "bytes", "0.98 KiB"},
        {3, "count", "3"},        {3.01, "count", "3.01"},     {0.002, "count", "0.0020"},
        {1234, "count", "1,234"}, {1234567, "count", "1.23M"}, {2, "ratio", "2.00"},
        {NAN, "ns", "n/a"},       {INFINITY, "count", "n/a"},  {-1500, "ns", "-1.50 µs"},
    };
    for (size_t i = 0; i < TL_COUNT(cases); i++)
        assert_string_equal(tl_scaled(cases[i].value, cases[i].unit).text, cases[i].text);
    assert_string_equal(tl_in_full(-1234567, "count").text, "-1,234,567");
    assert_string_equal(tl_change(2.2 / 1.8 - 1).text, "+22.2%");
}

TEST(columns_line_up_whatever_the_script)
{
    tl_printer printer = {0};
    tl_table table = {.printer = &printer};
    tl_table_column(&table, TL_LEFT, "name");
    tl_table_column(&table, TL_RIGHT, "unused");
    tl_table_column(&table, TL_RIGHT, "n");
    const char *names[] = {"日本語", "é\a"};
    for (size_t i = 0; i < TL_COUNT(names); i++) {
        tl_table_row(&table);
        tl_table_cell(&table, TL_RED, names[i]);
        tl_table_cell(&table, TL_PLAIN, "");
        tl_table_cell(&table, TL_PLAIN, "1 µs");
    }
    tl_table_draw(&table);
    assert_string_equal(printer.text.bytes, "name       n\n"
                                            "日本語  1 µs\n"
                                            "é\\x07   1 µs\n");
    tl_printer_free(&printer);
}

TEST(any_table_fits_the_page_and_loses_no_cell)
{
    uint64_t seed = 1;
    for (int trial = 0; trial < 200; trial++) {
        tl_printer printer = {0};
        tl_table table = {.printer = &printer};
        size_t columns = 1 + next_random(&seed) % 20, marks = 0;
        for (size_t i = 0; i < columns; i++)
            tl_table_column(&table, i ? TL_RIGHT : TL_LEFT, "heading");
        for (int row = 0; row < 3; row++) {
            tl_table_row(&table);
            for (size_t i = 0; i < columns; i++) {
                char cell[300] = "";
                size_t length = 1 + next_random(&seed) % (i ? 30 : 250);
                marks += i ? length : 0;
                tl_table_cell(&table, TL_PLAIN, memset(cell, i ? '#' : 'n', length));
            }
        }
        tl_table_draw(&table);
        size_t width = 0;
        for (const char *c = printer.text.bytes; *c; c++) {
            width = *c == '\n' ? 0 : width + 1;
            marks -= *c == '#';
            assert_true(width <= TL_LINE_WIDTH);
        }
        assert_int_equal(marks, 0);
        tl_printer_free(&printer);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_have_three_figures_and_a_fitting_unit),
        cmocka_unit_test(columns_line_up_whatever_the_script),
        cmocka_unit_test(any_table_fits_the_page_and_loses_no_cell),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

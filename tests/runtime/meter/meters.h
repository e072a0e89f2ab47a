/* Short ways to open and read a meter in a test. */
#ifndef TESTS_METER_METERS_H
#define TESTS_METER_METERS_H

#include "support/unit.h"
#include <tally/meter.h>

static inline tally_meter *must_open(const char *metrics, unsigned flags)
{
    tally_error err;
    tally_meter *meter = tally_meter_open(metrics, flags, &err);
    if (!meter)
        fail_msg("%s", err.message);
    return meter;
}

/* The message of an open that must fail. */
static inline const char *refusal(const char *metrics, unsigned flags)
{
    static tally_error err;
    assert_null(tally_meter_open(metrics, flags, &err));
    assert_true(err.code < 0);
    return err.message;
}

static inline tally_value read_one(tally_meter *meter, size_t index)
{
    tally_value values[TALLY_MAX_METRICS];
    assert_int_equal(tally_meter_read(meter, values, TALLY_MAX_METRICS), 0);
    return values[index];
}

#define assert_counted(meter, index, expected)         \
    do {                                               \
        tally_value got_ = read_one(meter, index);     \
        assert_int_equal(got_.quality, TALLY_COUNTED); \
        assert_int_equal(got_.value, expected);        \
        assert_null(tally_meter_why(meter, index));    \
    } while (0)

#define assert_missing(meter, index, reason)                             \
    do {                                                                 \
        assert_int_equal(read_one(meter, index).quality, TALLY_MISSING); \
        assert_contains(tally_meter_why(meter, index), reason);          \
    } while (0)

#endif

#include "measure/ab/parameters.h"

#include "core/base/text.h"
#include <inttypes.h>

#define DIGITS "0123456789"

/* With this many on each side of the point, a number and the difference of two fit in 64 bits. */
enum { MOST_WHOLE_DIGITS = 12, MOST_PLACES = 6 };
#define MILLIONTHS INT64_C(1000000)

/* A scan counts in whole millionths, so that steps of 0.1 neither drift nor miss their end. */
typedef struct scan_number {
    int64_t millionths;
    int places; /* that it was written with */
} scan_number;

static int parse_number(const char *text, scan_number *number, tally_error *err)
{
    const char *whole = text + (*text == '-');
    size_t digits = strspn(whole, DIGITS);
    const char *fraction = whole + digits + (whole[digits] == '.');
    size_t places = strspn(fraction, DIGITS);
    if (digits + places == 0 || fraction[places] || digits > MOST_WHOLE_DIGITS ||
        places > MOST_PLACES)
        return tl_fail(err, EINVAL,
                       "a scan takes numbers such as 8 or 0.25, with up to %d digits and %d "
                       "places, not '%.40s'; for other values, use --parameter-list",
                       MOST_WHOLE_DIGITS, MOST_PLACES, text);
    int64_t value = 0;
    for (size_t i = 0; i < digits; i++)
        value = 10 * value + (whole[i] - '0');
    for (size_t i = 0; i < MOST_PLACES; i++)
        value = 10 * value + (i < places ? fraction[i] - '0' : 0);
    *number = (scan_number){*text == '-' ? -value : value, (int)places};
    return 0;
}

static const char *show_number(tl_arena *arena, int64_t millionths, int places)
{
    int64_t size = millionths < 0 ? -millionths : millionths;
    const char *fraction = tl_arena_format(arena, ".%06" PRId64, size % MILLIONTHS);
    return tl_arena_format(arena, "%s%" PRId64 "%.*s", millionths < 0 ? "-" : "", size / MILLIONTHS,
                           places ? places + 1 : 0, fraction);
}

static int check_room(const tl_parameters *parameters, const char *name, uint64_t values,
                      tally_error *err)
{
    if (!*name || strpbrk(name, "{}"))
        return tl_fail(err, EINVAL, "'%.40s' cannot name a parameter; write n here for {n}", name);
    if (TL_FIND(parameters, name))
        return tl_fail(err, EINVAL, "two parameters are named '%.40s'; rename one", name);
    if (values > TL_MOST_COMBINATIONS / tl_parameters_combinations(parameters))
        return tl_fail(err, EINVAL,
                       "the parameters have over %d combinations; give fewer values, or a larger "
                       "--parameter-step-size",
                       TL_MOST_COMBINATIONS);
    return 0;
}

int tl_parameters_add_scan(tl_arena *arena, tl_parameters *parameters, const char *name,
                           const char *least, const char *most, const char *step, tally_error *err)
{
    scan_number first = {0}, last = {0}, stride = {0};
    if (parse_number(least, &first, err) || parse_number(most, &last, err) ||
        parse_number(step ? step : "1", &stride, err))
        return -EINVAL;
    if (last.millionths < first.millionths || stride.millionths <= 0)
        return tl_fail(err, EINVAL, "a scan goes upwards; give MIN before MAX, and a step above 0");
    int64_t count = (last.millionths - first.millionths) / stride.millionths + 1;
    if (check_room(parameters, name, (uint64_t)count, err) != 0)
        return -EINVAL;
    tl_parameter parameter = {.name = name};
    for (int64_t i = 0; i < count; i++)
        TL_APPEND(arena, &parameter.values,
                  show_number(arena, first.millionths + i * stride.millionths,
                              TL_MAX(first.places, stride.places)));
    TL_APPEND(arena, parameters, parameter);
    return arena->failed ? tl_no_memory(err) : 0;
}

int tl_parameters_add_list(tl_arena *arena, tl_parameters *parameters, const char *name,
                           const char *list, tally_error *err)
{
    tl_parameter parameter = {.name = name};
    char *next = tl_arena_alloc(arena, strlen(list) + 1, 1);
    if (!next)
        return tl_no_memory(err);
    TL_APPEND(arena, &parameter.values, next);
    for (; *list; list++, next++) {
        if (*list == ',') {
            TL_APPEND(arena, &parameter.values, next + 1);
            continue;
        }
        list += *list == '\\' && (list[1] == ',' || list[1] == '\\');
        *next = *list;
    }
    if (check_room(parameters, name, parameter.values.count, err) != 0)
        return -EINVAL;
    TL_APPEND(arena, parameters, parameter);
    return arena->failed ? tl_no_memory(err) : 0;
}

size_t tl_parameters_combinations(const tl_parameters *parameters)
{
    size_t count = 1;
    TL_EACH(parameter, parameters)
        count *= parameter->values.count;
    return count;
}

const char *tl_parameter_value(const tl_parameters *parameters, const tl_parameter *parameter,
                               size_t combination)
{
    for (const tl_parameter *later = parameter + 1; later < parameters->items + parameters->count;
         later++)
        combination /= later->values.count;
    return parameter->values.items[combination % parameter->values.count];
}

static bool starts_with_name(const char *text, const tl_parameter *parameter)
{
    size_t length = strlen(parameter->name);
    return *text == '{' && strncmp(text + 1, parameter->name, length) == 0 &&
           text[length + 1] == '}';
}

bool tl_parameter_is_in(const tl_parameter *parameter, const char *text)
{
    for (; text && *text; text++)
        if (starts_with_name(text, parameter))
            return true;
    return false;
}

const char *tl_parameters_fill(tl_arena *arena, const tl_parameters *parameters, size_t combination,
                               const char *text)
{
    if (!text)
        return NULL;
    tl_text filled = {0};
    while (*text) {
        const tl_parameter *named = NULL;
        TL_EACH(parameter, parameters)
            named = starts_with_name(text, parameter) ? parameter : named;
        if (named)
            tl_text_put(&filled, tl_parameter_value(parameters, named, combination));
        else
            tl_text_add(&filled, text, 1);
        text += named ? strlen(named->name) + 2 : 1;
    }
    const char *kept = tl_arena_copy(arena, tl_text_string(&filled));
    arena->failed |= filled.failed;
    tl_text_free(&filled);
    return kept;
}

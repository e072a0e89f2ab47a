/* The parameters of a scan over whole commands, and the {NAME} in a command that stands for one. */
#ifndef TL_MEASURE_AB_PARAMETERS_H
#define TL_MEASURE_AB_PARAMETERS_H

#include "core/base/error.h"
#include "core/base/memory.h"

enum { TL_MOST_COMBINATIONS = 1000 };

typedef struct tl_parameter {
    const char *name;
    tl_strings values;
} tl_parameter;

/* Start from {0}, which has one combination of no values. */
typedef TL_LIST(tl_parameter) tl_parameters;

/* Adds the numbers from `least` to `most`. All three are decimals; `step` may be NULL for 1. */
int tl_parameters_add_scan(tl_arena *arena, tl_parameters *parameters, const char *name,
                           const char *least, const char *most, const char *step, tally_error *err);

/* Adds values that have commas between them. A backslash escapes a comma or a backslash. */
int tl_parameters_add_list(tl_arena *arena, tl_parameters *parameters, const char *name,
                           const char *list, tally_error *err);

/* Combinations are numbered from 0, and the last parameter changes fastest. */
size_t tl_parameters_combinations(const tl_parameters *parameters);
const char *tl_parameter_value(const tl_parameters *parameters, const tl_parameter *parameter,
                               size_t combination);

/* Whether `text`, which may be NULL, has the parameter's name in braces. */
bool tl_parameter_is_in(const tl_parameter *parameter, const char *text);

/* `text` with each {NAME} replaced. Other braces stay, as do any in the values. NULL gives NULL. */
const char *tl_parameters_fill(tl_arena *arena, const tl_parameters *parameters, size_t combination,
                               const char *text);

#endif

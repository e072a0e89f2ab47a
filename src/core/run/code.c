#include "core/run/code.h"

static const tl_field cost_fields[] = {
    TL_FIELD(tl_run_cost, name, TL_STRING, TL_REQUIRED),
    TL_FIELD(tl_run_cost, module, TL_STRING),
    TL_FIELD(tl_run_cost, file, TL_STRING),
    TL_FIELD(tl_run_cost, line, TL_INTEGER),
    TL_FIELD(tl_run_cost, instructions, TL_NUMBER, TL_REQUIRED),
};
static const tl_shape cost_shape = TL_SHAPE(tl_run_cost, cost_fields);

static const tl_field code_fields[] = {
    TL_FIELD(tl_run_code, cpu_level, TL_STRING),
    TL_FIELD(tl_run_code, start, TL_STRING),
    TL_FIELD(tl_run_code, processes, TL_INTEGER),
    TL_FIELD(tl_run_code, functions, TL_ARRAY, TL_OPTIONAL, &cost_shape),
    TL_FIELD(tl_run_code, lines, TL_ARRAY, TL_OPTIONAL, &cost_shape),
    TL_FIELD(tl_run_code, missing, TL_STRING),
};
const tl_shape tl_code_shape = TL_SHAPE(tl_run_code, code_fields);

#include "report/view.h"

const tl_flag tl_view_flags[] = {
    {"limit", TL_FLAG_COUNT, offsetof(tl_view, limit), "N", "show up to N rows of each list", NULL},
    {0},
};

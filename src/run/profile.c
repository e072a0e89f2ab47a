#include "run/profile.h"

static const tl_field span_fields[] = {
    TL_FIELD(tl_run_span, name, TL_STRING, TL_REQUIRED),
    TL_FIELD(tl_run_span, parent, TL_PARENT, TL_ALWAYS),
    TL_FIELD(tl_run_span, calls, TL_INTEGER, TL_ALWAYS),
};
static const tl_shape span_shape = TL_SHAPE(tl_run_span, span_fields);

static const tl_field profile_fields[] = {
    TL_FIELD(tl_run_profile, spans, TL_ARRAY, TL_OPTIONAL, &span_shape),
};
const tl_shape tl_profile_shape = TL_SHAPE(tl_run_profile, profile_fields);

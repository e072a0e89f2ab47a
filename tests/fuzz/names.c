#include "core/view/names.h"
#include "core/symbols/rust.h"
#include "fuzz.h"

static void fuzz_text(const char *text)
{
    tl_arena arena = {0};
    tl_text name = {0};
    bool is_rust = tl_demangle_rust_v0(text, &name) || tl_demangle_rust_legacy(text, &name);
    const char *full = is_rust ? name.bytes : text;
    if (*full && !*tl_brief_function(&arena, full))
        abort();
    tl_text_free(&name);
    tl_arena_free(&arena);
}

#include "runtime/span/tracing.h"

#include "runtime/span/names.h"
#include "runtime/span/state.h"

const char *tl_span_current_name(void)
{
    const tl_span_thread *thread = TL_MINE(tl_this_thread);
    const tl_open_span *top = thread && !thread->calibrating ? TL_GET(thread->top) : NULL;
    const tl_node *node = top && top != thread->base ? top->cursor : NULL;
    return node && node->name ? tl_name_text(node->name) : NULL;
}

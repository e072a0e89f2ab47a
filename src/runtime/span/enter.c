/* The public ways to begin and end a span. */
#include "runtime/span/enter.h"

#include "core/base/format.h"
#include "runtime/process/copies.h"
#include "runtime/span/calls.h"
#include "runtime/span/function_names.h"
#include "runtime/span/readings.h"
#include "runtime/span/stack.h"
#include "runtime/span/thread.h"

TL_NOINLINE void tl_leave_rarely(tl_span_thread *thread, const tl_open_span *frame, uint64_t now)
{
    tl_record(thread, frame, now, true);
    tl_set_quick(&thread->quick, thread->idle);
}

/* The top bit keeps tokens apart from the addresses that mark other spans. */
TL_INLINE uintptr_t next_token(tl_span_thread *thread)
{
    return (uintptr_t)++thread->token | ~(UINTPTR_MAX >> 1);
}

TL_INLINE bool is_ignored(void)
{
    const tl_span_thread *thread = TL_MINE(tl_this_thread);
    if (tl_spans_are_on() || (thread && thread->calibrating))
        return false;
    if (!TL_GET(tl_span_ran))
        TL_SET(tl_span_ran, true);
    return true;
}

uintptr_t tl_general_enter(tl_name_finder *find_name, const void *key, tl_place place)
{
    if (is_ignored())
        return 0;
    tl_span_thread *thread = tl_thread_claim(true);
    if (!thread)
        return 0;
    uint32_t name = find_name(thread, key);
    if (place.form == TL_NAMED)
        place.marker = next_token(thread);
    bool pushed = name && tl_stack_push(thread, name, place);
    tl_thread_release(thread);
    return pushed ? place.marker : 0;
}

void tl_general_leave(uintptr_t marker, tl_form form)
{
    tl_span_thread *thread = tl_thread_claim(false);
    bool found = false;
    if (thread) {
        bool took_no_frame = form == TL_FUNCTION && thread->excess;
        thread->excess -= took_no_frame;
        found = took_no_frame || tl_stack_end(thread, marker);
        tl_thread_release(thread);
    }
    if (!found && form == TL_NAMED && tl_token_is_ours(marker))
        tl_span_troubles[TL_STRAY_END] = true;
}

static uint32_t name_text(tl_span_thread *thread, const void *text)
{
    uint32_t name = tl_name_find(text);
    if (!name) {
        tl_own_work_begin(thread);
        name = tl_site_name(&(tally_site_){.name = text});
        tl_own_work_end(thread);
    }
    return name;
}

/* The acquire and the release hand on the name's text, for snapshots. */
TL_INLINE uint32_t site_id(const tally_site_ *site)
{
    return __atomic_load_n(&site->id, __ATOMIC_ACQUIRE);
}

static uint32_t name_site(tl_span_thread *thread, const void *key)
{
    tally_site_ *site = (tally_site_ *)key;
    if (!site_id(site)) {
        tl_own_work_begin(thread);
        __atomic_store_n(&site->id, tl_site_name(site), __ATOMIC_RELEASE);
        tl_own_work_end(thread);
    }
    return site_id(site);
}

/* On x86-64 and arm64, the return address lies just above the saved frame pointer. */
TL_INLINE tl_place scope_place(void *scope, void *frame)
{
    return (tl_place){
        .form = TL_SCOPED, .marker = (uintptr_t)scope, .position = (const uintptr_t *)frame + 1};
}

TL_NOINLINE static void enter_scope(tally_site_ *site, void *scope, void *frame)
{
    tl_span_thread *thread = tl_quick_thread();
    if (thread && tl_quick_enter(thread, site_id(site), scope_place(scope, frame), true))
        return;
    const tl_span_runtime *owner = tl_owning_copy();
    if (owner)
        owner->scope_enter(site, scope, frame);
    else
        tl_general_enter(name_site, site, scope_place(scope, frame));
}

void tally_scope_enter_(tally_site_ *site, void *scope, void *frame)
{
    tl_span_thread *thread = tl_quick_thread();
    bool is_done =
        TL_LIKELY(thread)
            ? TL_LIKELY(tl_quick_enter(thread, site_id(site), scope_place(scope, frame), false))
            : is_ignored();
    if (!is_done)
        enter_scope(site, scope, frame);
}

TL_NOINLINE static void leave_scope(void *scope)
{
    const tl_span_runtime *owner = tl_owning_copy();
    if (owner)
        owner->scope_leave(scope);
    else
        tl_general_leave((uintptr_t)scope, TL_SCOPED);
}

/* While spans are stopped, most ends have nothing to close. A copy that passes its work on is never
 * stopped. */
TL_INLINE bool may_be_open(void)
{
    const tl_span_thread *thread = TL_MINE(tl_this_thread);
    return thread ? TL_GET(thread->top) != thread->base : tl_spans_are_on();
}

void tally_scope_leave_(void *scope)
{
    if (TL_UNLIKELY(!tl_quick_leave((uintptr_t)scope)) && may_be_open())
        leave_scope(scope);
}

TL_NOINLINE static tally_span begin_named(const char *name, const uintptr_t *position)
{
    const tl_span_runtime *owner = tl_owning_copy();
    tl_place place = {.form = TL_NAMED, .position = position};
    return owner ? owner->begin(name) : (tally_span){tl_general_enter(name_text, name, place)};
}

tally_span tally_span_begin(const char *name)
{
    tl_span_thread *thread = tl_quick_thread();
    tl_place place = {.form = TL_NAMED, .position = TL_CALLER_STACK()};
    name = name ? name : "(null)";
    if (TL_LIKELY(thread)) {
        place.marker = next_token(thread);
        if (TL_LIKELY(tl_quick_enter(thread, tl_name_find(name), place, true)))
            return (tally_span){place.marker};
    }
    return begin_named(name, place.position);
}

TL_NOINLINE static void end_named(tally_span span)
{
    const tl_span_runtime *owner = tl_owning_copy();
    if (owner)
        owner->end(span);
    else if (span.token)
        tl_general_leave((uintptr_t)span.token, TL_NAMED);
}

void tally_span_end(tally_span span)
{
    if (TL_UNLIKELY(!tl_quick_leave((uintptr_t)span.token)))
        end_named(span);
}

/* The thread, busy and with its clocks stopped, if its innermost span is being measured. */
static tl_span_thread *begin_note(void)
{
    tl_span_thread *thread = tl_thread_claim(false);
    if (!thread)
        return NULL;
    const tl_open_span *top = TL_GET(thread->top);
    if (top == thread->base || !tl_weight(top)) {
        tl_thread_release(thread);
        return NULL;
    }
    tl_own_work_begin(thread);
    return thread;
}

static void end_note(tl_span_thread *thread, const char *text)
{
    tl_calls_note(thread, TL_GET(TL_GET(thread->top)->node), text);
    tl_own_work_end(thread);
    tl_thread_release(thread);
}

void tally_span_note(const char *text)
{
    const tl_span_runtime *owner = tl_owning_copy();
    tl_span_thread *thread = begin_note();
    if (thread)
        end_note(thread, text);
    else if (owner)
        owner->note(text);
}

typedef struct note_request {
    tl_note_text *out;
    const char *format;
    va_list args;
} note_request;

static void format_note(void *request)
{
    note_request *note = request;
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral" /* the public function's was checked */
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): the caller has started it */
    tl_vformat(note->out->text, sizeof note->out->text, note->format, note->args);
#pragma GCC diagnostic pop
}

tl_note_text tl_note_format(const char *format, va_list args)
{
    TL_KEEP_ERRNO;
    tl_note_text out = {""};
    note_request request = {&out, .format = format};
    tl_span_thread *thread = tl_thread_claim(false);
    va_copy(request.args, args);
    if (format)
        tl_run_aside(thread, format_note, &request);
    va_end(request.args);
    tl_thread_release(thread);
    return out;
}

void tally_span_notef(const char *format, ...)
{
    const tl_span_runtime *owner = tl_owning_copy();
    tl_span_thread *thread = begin_note();
    if (!thread && !owner)
        return;
    va_list args;
    va_start(args, format);
    const tl_note_text note = tl_note_format(format, args);
    va_end(args);
    if (thread)
        end_note(thread, note.text);
    else
        owner->note(note.text);
}

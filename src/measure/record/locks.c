#include "measure/record/locks.h"

#include "core/base/format.h"
#include "core/base/strings.h"
#include "core/run/merge/flow.h"
#include "core/symbols/symbols.h"
#include "measure/record/target.h"
#include <string.h>

/* The user's line, rather than that of std::mutex or another wrapper that was inlined into it. */
static tl_frame find_caller(tl_symbols *symbols, const char *module, uint64_t offset)
{
    tl_frame frames[16];
    size_t count = tl_symbols_frames(symbols, module, offset, frames, TL_COUNT(frames)), at = 0;
    while (at + 1 < count && frames[at].file && strstr(frames[at].file, "/include/"))
        at++;
    return count ? frames[at] : (tl_frame){0};
}

/* The hooks give a site as "MODULE+0xOFFSET", and name a lock by its site as "FUNCTION+0xOFFSET".
 */
static void rename_lock(tl_arena *arena, tl_symbols *symbols, tl_run_lock *lock)
{
    const char *plus = lock->site ? strrchr(lock->site, '+') : NULL;
    uint64_t offset;
    if (!plus || !tl_parse_u64(plus + 1, &offset))
        return;
    const char *module = tl_arena_format(arena, "%.*s", (int)(plus - lock->site), lock->site);
    tl_frame frame = find_caller(symbols, module, offset);
    if (frame.file)
        lock->site = tl_arena_format(arena, "%s:%u", frame.file, frame.line);
    if (frame.file && frame.function && strstr(lock->name, "+0x")) {
        lock->name = tl_arena_format(arena, "%s (%s:%u)", frame.function, tl_base_name(frame.file),
                                     frame.line);
        return;
    }
    int length = (int)strcspn(lock->name, "+");
    const char *symbol = tl_arena_format(arena, "%.*s", length, lock->name);
    lock->name =
        tl_arena_format(arena, "%s%s", tl_symbols_readable(symbols, symbol), lock->name + length);
}

static void rename_calls(tl_run_calls *calls, const char *old, const char *name)
{
    TL_EACH(call, calls)
        if (call->waited_for && strcmp(call->waited_for, old) == 0)
            call->waited_for = name;
}

static void rename_mentions(tl_run_profile *profile, const char *old, const char *name)
{
    TL_EACH(span, &profile->spans) {
        rename_calls(&span->slowest, old, name);
        rename_calls(&span->latest, old, name);
    }
    if (profile->timeline)
        TL_EACH(event, &profile->timeline->events)
            if (strcmp(event->name, old) == 0)
                event->name = name;
}

void tl_record_locks_finish(tl_run *run, const char *command, bool is_whole)
{
    tl_arena *arena = &run->arena;
    tl_run_flow *flow = &run->profile.flow, renamed = {0};
    tl_symbols *symbols;
    if (is_whole && !flow->process)
        TL_APPEND(arena, &run->warnings,
                  tl_arena_format(arena, "there are no figures for locks: %s",
                                  tl_target_diagnose(arena, command)));
    else if (is_whole && !flow->locks.count)
        TL_APPEND(arena, &run->warnings,
                  "the command took no pthread mutex or rwlock; locks inside libc, spin locks and "
                  "bare futexes are not seen");
    if (!flow->locks.count || tl_symbols_open(&symbols) != 0)
        return;
    TL_EACH(lock, &flow->locks) {
        const char *old = lock->name;
        rename_lock(arena, symbols, lock);
        if (lock->contended)
            rename_mentions(&run->profile, old, lock->name);
        tl_flow_add_lock(arena, &renamed, lock);
    }
    flow->locks = renamed.locks;
    tl_symbols_close(symbols);
}

/* The watcher's first thread, which opens and closes the window and looks at the heaps. */
#include "core/base/monotonic.h"
#include "measure/record/watcher_state.h"
#include "measure/record/window.h"
#include <fcntl.h>
#include <poll.h>

enum {
    SHORTEST_LOOK_NS = 2 * TL_NS_PER_MS,
    LOOKS_PER_INTERVAL = 3,
    REST_PER_LOOK = 30, /* times the CPU time that the look took */
};

bool tl_watcher_rest_until(const tl_watcher *watcher, uint64_t time)
{
    struct pollfd stop = {watcher->stop[0], POLLIN, 0};
    for (;;) {
        uint64_t now = tl_monotonic_ns();
        uint64_t ns = time > now ? TL_MIN(time - now, TL_LONGEST_REST_NS) : 0;
        poll(&stop, 1, (int)((ns + TL_NS_PER_MS - 1) / TL_NS_PER_MS));
        if (watcher->should_stop)
            return false;
        if (tl_monotonic_ns() >= time)
            return true;
    }
}

typedef struct level_look {
    tl_live_levels *levels;
    tl_arena arena, scratch;
    tl_index pids;
    TL_LIST(uint64_t) latest; /* when each pid began its latest program */
} level_look;

static void note_program(const tl_journal_place *place, void *context)
{
    level_look *look = context;
    const tl_journal_head *head = place->head;
    uint64_t *latest = head->kind == TL_JOURNAL_HEAP
                           ? TL_INDEXED(&look->pids, &look->latest, "", head->pid)
                           : NULL;
    if (latest)
        *latest = TL_MAX(*latest, head->started);
}

static void look_at_heap(const tl_journal_place *place, void *context)
{
    level_look *look = context;
    const tl_journal_head *head = place->head;
    const uint64_t *latest = TL_LOOKUP(&look->pids, &look->latest, "", head->pid);
    bool is_live = head->kind == TL_JOURNAL_HEAP && latest && head->started >= *latest &&
                   !*head->missing && !tl_recorded_pid_is_gone(head->pid);
    const tl_journal_head *copy = is_live ? tl_journal_copy_of(&look->scratch, place).head : NULL;
    if (copy)
        tl_levels_add(look->levels, tl_copy_view(copy));
    tl_arena_reuse(&look->scratch);
}

static void look_at_heaps(level_look *look, const char *folder, uint64_t time)
{
    tl_arena_reuse(&look->arena);
    *look = (level_look){look->levels, look->arena, look->scratch, .pids.arena = &look->arena};
    tl_journals_each(folder, O_RDONLY, note_program, look);
    tl_journals_each(folder, O_RDONLY, look_at_heap, look);
    tl_levels_end_look(look->levels, time);
}

static void set_window(tl_watcher *watcher, tl_window_state state)
{
    pthread_mutex_lock(&watcher->lock);
    if (state == TL_WINDOW_OPEN) {
        tl_window_open(&watcher->at_open, watcher->recording->folder);
    } else {
        tl_journal_set_take(&watcher->at_close, watcher->recording->folder);
        tl_journal_set_mark_running(&watcher->at_close);
    }
    watcher->window = state;
    pthread_mutex_unlock(&watcher->lock);
}

void *tl_watcher_keep_time(void *context)
{
    tl_watcher *watcher = context;
    const tl_recording *recording = watcher->recording;
    uint64_t opens = watcher->started + recording->delay, next = opens + SHORTEST_LOOK_NS;
    uint64_t closes = recording->duration ? opens + recording->duration : UINT64_MAX;
    if (!tl_watcher_rest_until(watcher, opens))
        return NULL;
    if (recording->delay)
        set_window(watcher, TL_WINDOW_OPEN);
    level_look look = {.levels = &watcher->levels};
    while (recording->heap_one_in && next < closes && tl_watcher_rest_until(watcher, next)) {
        uint64_t cpu = tl_clock_ns(CLOCK_THREAD_CPUTIME_ID);
        pthread_mutex_lock(&watcher->lock);
        uint64_t now = tl_monotonic_ns();
        look_at_heaps(&look, recording->folder, now - opens);
        uint64_t rest = TL_MIN(look.levels->interval / LOOKS_PER_INTERVAL, TL_LONGEST_REST_NS);
        pthread_mutex_unlock(&watcher->lock);
        rest = TL_MAX(rest, REST_PER_LOOK * (tl_clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu));
        next = now + TL_MAX(rest, SHORTEST_LOOK_NS);
    }
    tl_arena_free(&look.scratch);
    tl_arena_free(&look.arena);
    if (tl_watcher_rest_until(watcher, closes))
        set_window(watcher, TL_WINDOW_CLOSED);
    return NULL;
}

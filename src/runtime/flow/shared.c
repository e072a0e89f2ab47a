/* In libtally.so alone: what other copies of the runtime, and the hooks, call. */
#include "runtime/flow/owner.h"
#include "runtime/span/lifetime.h"
#include "runtime/span/triggers.h"

const tl_flow_runtime tl_flow_runtime_1 = {
    .task_start = tally_task_start,
    .task_resume = tally_task_resume,
    .task_suspend = tally_task_suspend,
    .task_finish = tally_task_finish,
    .task_cancel = tally_task_cancel,
    .task_enter = tally_task_enter_,
    .task_leave = tally_task_leave_,
    .queue_open = tally_queue_open,
    .stream_open = tally_stream_open,
    .queue_close = tally_queue_close,
    .send = tally_queue_send,
    .receive = tally_queue_receive,
    .drop = tally_queue_drop,
    .discard = tally_queue_discard,
    .receive_stamped = tally_queue_receive_stamped,
    .now = tally_stamp_now,
    .blocked = tally_queue_blocked,
    .starved = tally_queue_starved,
    .note = tally_queue_note,
    .gauge_set = tally_gauge_set,
    .gauge_add = tally_gauge_add,
    .slot_set = tally_slot_set,
    .take = tl_lock_take,
    .mutex_lock_from = tl_mutex_lock_from,
    .rwlock_lock_from = tl_rwlock_lock_from,
    .mutex_unlock = tally_mutex_unlock_,
    .rwlock_unlock = tally_rwlock_unlock_,
    .cond_wait = tl_cond_wait,
    .adopt = tl_locks_adopt,
    .report_last = tl_span_report_last,
    .is_hidden = tl_trigger_is_hidden,
};

target_sources(tally_runtime PRIVATE collect.c gauge.c lock.c lock_names.c notes.c probe.c queue.c
                                     task.c task_pool.c topic.c totals.c trail.c)
target_sources(${TALLY_OWNER_TARGET} PRIVATE shared.c)
if(NOT TALLY_PLATFORM STREQUAL linux)
  target_sources(tally_runtime PRIVATE symbol_absent.c)
  return()
endif()
target_sources(tally_runtime PRIVATE symbol.c)

target_sources(tally_runtime PRIVATE collect.c gauge.c lock.c lock_names.c lock_thread.c notes.c probe.c
                                     queue.c task.c task_pool.c topic.c history.c)
target_sources(${TALLY_OWNER_TARGET} PRIVATE shared.c)
target_sources(tally_support PRIVATE lock_read.c)
if(TALLY_PLATFORM STREQUAL linux)
  target_sources(tally_support PRIVATE symbol.c)
else()
  target_sources(tally_support PRIVATE symbol_absent.c)
endif()

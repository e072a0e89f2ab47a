target_sources(
  tally_control
  PRIVATE advice.c breakdown.c counting.c latency.c measure.c options.c pilot.c process.c
          progress.c shift.c suite.c summary.c timing.c)

# A benchmark program is its own controller, and starts itself again as each worker.
target_sources(tally_worker PRIVATE main.c)
set(objects $<TARGET_OBJECTS:tally_worker> $<TARGET_OBJECTS:tally_control>)
tally_library(tally_bench SHARED tally-bench bench ${objects} $<TARGET_OBJECTS:tally_support>)
tally_library(tally_bench_static STATIC tally-bench bench_static ${objects})
target_link_libraries(tally_bench PUBLIC tally_heap PRIVATE ${TALLY_SYSTEM_LIBS})
target_link_libraries(tally_bench_static PUBLIC tally_heap_static)

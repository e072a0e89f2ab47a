target_sources(
  tally_control
  PRIVATE advice.c breakdown.c counters.c counting.c latency.c measure.c options.c pilot.c connection.c
          crowding.c progress.c rare_costs.c runner.c simulation.c slow_spells.c
          suite.c summary.c timing.c)

# A benchmark program is its own controller, and starts itself again as each worker.
target_sources(tally_worker PRIVATE main.c)
set(objects $<TARGET_OBJECTS:tally_worker> $<TARGET_OBJECTS:tally_control>)
tally_library(tally_bench SHARED tally-bench bench ${objects} $<TARGET_OBJECTS:tally_support>)
tally_library(tally_bench_static STATIC tally-bench bench_static ${objects})
target_link_libraries(tally_bench PUBLIC tally_heap PRIVATE ${TALLY_SYSTEM_LIBS})
target_link_libraries(tally_bench_static PUBLIC tally_heap_static)

# Only the command drives other programs, and compiles them.
target_sources(tally_command PRIVATE compile.c program.c)
file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
set_property(SOURCE compile.c TARGET_DIRECTORY tally_command PROPERTY COMPILE_DEFINITIONS
             TL_LIB_TO_INCLUDE="${lib_to_include}" TL_HEAP_FLAG="${TALLY_HEAP_FLAG}")

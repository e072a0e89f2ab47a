tally_objects(tally_worker)
target_sources(tally_worker PRIVATE body.c breakdown.c empty.c gauge.c job.c main.c registry.c worker.c)
set_source_files_properties(empty.c PROPERTIES COMPILE_OPTIONS -fplt)

set(objects $<TARGET_OBJECTS:tally_worker> $<TARGET_OBJECTS:tally_control>)
tally_library(tally_bench SHARED tally-bench bench ${objects} $<TARGET_OBJECTS:tally_support>)
tally_library(tally_bench_static STATIC tally-bench bench_static ${objects})
target_link_libraries(tally_bench PUBLIC tally_heap PRIVATE ${TALLY_SYSTEM_LIBS})
target_link_libraries(tally_bench_static PUBLIC tally_heap_static)

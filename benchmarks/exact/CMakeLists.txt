# It runs the tests' workloads, so tests/translator must be added first.
if(NOT TARGET exact_workload)
  return()
endif()

add_executable(bench_exact slowdown.c)
target_link_libraries(bench_exact PRIVATE exact_run m)
target_compile_definitions(bench_exact PRIVATE WORKLOAD="$<TARGET_FILE:exact_workload>"
                                               TRANSLATOR="$<TARGET_FILE:tally_translator>")
add_dependencies(bench_exact exact_workload)

add_executable(bench_heap_counting counting.c)
target_compile_definitions(bench_heap_counting PRIVATE _GNU_SOURCE)
target_link_libraries(bench_heap_counting PRIVATE tally_heap)

pkg_check_modules(CJSON IMPORTED_TARGET libcjson)
if(NOT CJSON_FOUND OR NOT TARGET tally_cli)
  return()
endif()
add_executable(bench_heap_parse parse.c)
target_compile_definitions(bench_heap_parse PRIVATE _GNU_SOURCE)
target_link_libraries(bench_heap_parse PRIVATE PkgConfig::CJSON)

add_executable(bench_heap_gaps gaps.c)

add_executable(bench_record record.c)
target_compile_definitions(bench_record PRIVATE _GNU_SOURCE TALLY="$<TARGET_FILE:tally_cli>"
                                                WORKLOAD="$<TARGET_FILE:bench_heap_parse>")
add_dependencies(bench_record bench_heap_gaps bench_heap_parse tally_cli tally_heap tally_sampler)

# With -Dbenchmark_DIR naming this folder, find_package(benchmark) gives tally's targets under
# Google Benchmark's names.
get_filename_component(tally_gbench_folder ${CMAKE_CURRENT_LIST_DIR} REALPATH)
include(${tally_gbench_folder}/../../cmake/tally/tally-config.cmake)
if(NOT TARGET benchmark::benchmark)
  add_library(benchmark::benchmark INTERFACE IMPORTED)
  add_library(benchmark::benchmark_main INTERFACE IMPORTED)
  get_target_property(tally_gbench_headers tally::gbench INTERFACE_INCLUDE_DIRECTORIES)
  set_target_properties(benchmark::benchmark PROPERTIES INTERFACE_LINK_LIBRARIES tally::gbench
                        INTERFACE_INCLUDE_DIRECTORIES "${tally_gbench_headers}")
  set_target_properties(benchmark::benchmark_main PROPERTIES INTERFACE_LINK_LIBRARIES tally::gbench_main)
endif()

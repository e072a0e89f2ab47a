# This folder can take the place of a project's own copy of Google Benchmark's source, for
# add_subdirectory or FetchContent.
cmake_minimum_required(VERSION 3.15)
get_filename_component(folder ${CMAKE_CURRENT_LIST_DIR} REALPATH)
include(${folder}/../../cmake/tally/tally-config.cmake)
get_target_property(headers tally::gbench INTERFACE_INCLUDE_DIRECTORIES)

add_library(benchmark INTERFACE)
add_library(benchmark_main INTERFACE)
add_library(benchmark::benchmark ALIAS benchmark)
add_library(benchmark::benchmark_main ALIAS benchmark_main)
target_include_directories(benchmark INTERFACE ${headers})
target_link_libraries(benchmark INTERFACE tally::gbench)
target_link_libraries(benchmark_main INTERFACE tally::gbench_main)

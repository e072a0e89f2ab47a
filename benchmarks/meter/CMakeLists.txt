add_executable(bench_read_cost read_cost.c)
target_include_directories(bench_read_cost PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(bench_read_cost PRIVATE tally::tally)

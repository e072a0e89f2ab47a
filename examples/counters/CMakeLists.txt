add_executable(example_counters counters.c)
target_link_libraries(example_counters PRIVATE tally::tally)

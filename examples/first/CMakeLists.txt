add_executable(example_first first.c)
target_link_libraries(example_first PRIVATE tally::bench)

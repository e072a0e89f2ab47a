add_executable(example_search search.c)
target_compile_definitions(example_search PRIVATE _GNU_SOURCE)
target_link_libraries(example_search PRIVATE tally::heap Threads::Threads)
set_target_properties(example_search PROPERTIES OUTPUT_NAME search)

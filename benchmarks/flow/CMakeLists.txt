add_executable(fork_cost fork_cost.c)
target_compile_options(fork_cost PRIVATE -O2)
target_link_libraries(fork_cost PRIVATE Threads::Threads)

add_executable(flow_cost flow_cost.c)
target_compile_definitions(flow_cost PRIVATE _GNU_SOURCE)
target_compile_options(flow_cost PRIVATE -O2)
target_link_libraries(flow_cost PRIVATE tally::tally Threads::Threads ${CMAKE_DL_LIBS})

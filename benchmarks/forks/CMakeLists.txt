add_executable(bench_forks server.c)
target_compile_definitions(bench_forks PRIVATE _GNU_SOURCE)
target_link_libraries(bench_forks PRIVATE Threads::Threads)

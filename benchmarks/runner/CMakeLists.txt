pkg_check_modules(GOOGLE_BENCHMARK REQUIRED IMPORTED_TARGET benchmark)

add_library(bench_work SHARED work.c)
target_include_directories(bench_work PRIVATE ${PROJECT_SOURCE_DIR}/include)

add_executable(bench_ours ours.c)
target_include_directories(bench_ours PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(bench_ours PRIVATE tally::bench bench_work)

add_executable(bench_relinked google.cpp)
target_link_libraries(bench_relinked PRIVATE tally::gbench bench_work)

add_executable(bench_google google.cpp)
target_link_libraries(bench_google PRIVATE PkgConfig::GOOGLE_BENCHMARK bench_work)

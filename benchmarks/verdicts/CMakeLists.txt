pkg_check_modules(GOOGLE_BENCHMARK REQUIRED IMPORTED_TARGET benchmark)

add_library(verdict_ours OBJECT ours.c)
target_link_libraries(verdict_ours PUBLIC tally::bench)
add_library(verdict_google OBJECT google.cpp)
target_link_libraries(verdict_google PUBLIC PkgConfig::GOOGLE_BENCHMARK)

foreach(units 1000 1001 1010 1050)
  foreach(runner ours google)
    add_executable(${runner}_${units} work.c)
    target_compile_definitions(${runner}_${units} PRIVATE UNITS=${units})
    target_link_libraries(${runner}_${units} PRIVATE verdict_${runner})
  endforeach()
endforeach()

add_executable(neighbour neighbour.c)
target_include_directories(neighbour PRIVATE ${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR}/include)

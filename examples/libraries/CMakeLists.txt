pkg_check_modules(DEMO_LIBRARIES REQUIRED IMPORTED_TARGET zlib sqlite3 libcjson)
add_executable(example_libraries libraries.c data.c)
target_link_libraries(example_libraries PRIVATE tally::bench PkgConfig::DEMO_LIBRARIES)

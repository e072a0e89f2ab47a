tally_scenario(gbench_agreement agreement.py)
tally_scenario(gbench_adoption adoption.py)

# Never built. It gives the linter our header for these programs, in place of Debian's.
add_library(gbench_programs OBJECT EXCLUDE_FROM_ALL programs/later.cpp programs/shared.cpp
                                                    programs/smallest.cpp)
target_include_directories(gbench_programs PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(gbench_programs PRIVATE tally::gbench)

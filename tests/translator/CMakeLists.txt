if(NOT TARGET tally_translator)
  add_test(NAME exact COMMAND sh -c "echo skipped: the translator was not built; exit 77")
  set_tests_properties(exact PROPERTIES SKIP_RETURN_CODE 77)
  return()
endif()

add_library(exact_run STATIC run.c $<TARGET_OBJECTS:tally_support> $<TARGET_OBJECTS:tally_control>)
target_include_directories(exact_run PUBLIC . ${PROJECT_SOURCE_DIR}/src
                                            ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(exact_run PUBLIC _GNU_SOURCE)
target_link_libraries(exact_run PUBLIC m ${CMAKE_DL_LIBS})
add_dependencies(exact_run tally_translator)
add_subdirectory(programs)

add_library(exact_check STATIC check.c)
target_link_libraries(exact_check PUBLIC exact_run PkgConfig::CMOCKA)
target_compile_definitions(exact_check PUBLIC PROGRAMS="${CMAKE_CURRENT_BINARY_DIR}/programs"
                                              TRANSLATOR="$<TARGET_FILE:tally_translator>")

foreach(name client following host model oracle paths programs refusals steadiness)
  add_executable(test_exact_${name} test_${name}.c)
  target_link_libraries(test_exact_${name} PRIVATE exact_check)
  add_test(NAME exact/${name} COMMAND test_exact_${name})
  set_tests_properties(exact/${name} PROPERTIES TIMEOUT 300 LABELS unit ENVIRONMENT
                       TALLY_TRANSLATOR=$<TARGET_FILE:tally_translator>)
endforeach()
target_sources(test_exact_client PRIVATE ../core/symbols/sanitizer.c)
target_sources(test_exact_paths PRIVATE ../core/symbols/sanitizer.c)

# These spend their time in the translator and its oracles, which no sanitizer can see into.
set_tests_properties(exact/model exact/oracle exact/steadiness PROPERTIES LABELS unsanitized)

pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

# tally_test(NAME SOURCES...): a cmocka program, target test_NAME, that can reach our internals.
function(tally_test name)
  add_executable(test_${name} ${ARGN})
  target_include_directories(test_${name} PRIVATE ${PROJECT_SOURCE_DIR}/src
                                                  ${PROJECT_SOURCE_DIR}/tests)
  target_compile_definitions(test_${name} PRIVATE _GNU_SOURCE)
  target_link_libraries(test_${name} PRIVATE tally_static PkgConfig::CMOCKA m)
  add_test(NAME ${name} COMMAND test_${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 120 LABELS unit SKIP_RETURN_CODE 77)
endfunction()

# tally_scenario(NAME FILE): Python tests that use an installed copy, as a user would.
function(tally_scenario name file)
  add_test(NAME ${name} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/${file} -v)
  set(environment PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/support TALLY_TEST_PREFIX=${test_prefix}
                  TALLY_TEST_BUILD=${PROJECT_BINARY_DIR})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600 LABELS scenario FIXTURES_REQUIRED installed
                                          SKIP_RETURN_CODE 77 ENVIRONMENT "${environment}")
endfunction()

set(test_prefix ${PROJECT_BINARY_DIR}/installed)
add_test(NAME install COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --prefix ${test_prefix})
set_tests_properties(install PROPERTIES FIXTURES_SETUP installed)

tally_add_subdirectories()

cmake_minimum_required(VERSION 3.21)
project(tally VERSION 0.1.0 LANGUAGES C DESCRIPTION "What a piece of code costs")

option(TALLY_STRICT "Compile the source with strict warnings, as errors" OFF)
option(BUILD_TESTING "Build the tests, examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
include(cmake/Warnings.cmake)
include(GNUInstallDirs)

# Code with no process-wide state. Each library and the command has a private copy.
add_library(tally_support OBJECT)
# Code with process-wide state, which lives in libtally alone.
add_library(tally_runtime OBJECT)
tally_source_options(tally_support)
tally_source_options(tally_runtime)

add_subdirectory(src/base)
add_subdirectory(src/stats)
add_subdirectory(src/meter)

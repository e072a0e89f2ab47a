# The latest version of Google Benchmark whose interface tally has.
set(PACKAGE_VERSION 1.9.5)
if(NOT PACKAGE_FIND_VERSION VERSION_GREATER PACKAGE_VERSION)
  set(PACKAGE_VERSION_COMPATIBLE TRUE)
  set(PACKAGE_VERSION_EXACT TRUE) # it stands in for each earlier one too
endif()

# Each folder says in which process its code runs, and includes only those above it.
add_subdirectory(core)
if(NOT TALLY_EXACT_UNAVAILABLE)
  add_subdirectory(translator)
endif()
add_subdirectory(runtime)
add_subdirectory(measure)
add_subdirectory(command)

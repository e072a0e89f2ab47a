target_sources(tally_runtime PRIVATE collect.c gauge.c lock.c lock_names.c notes.c probe.c queue.c
                                     task.c task_pool.c topic.c totals.c trail.c)
target_sources(${TALLY_OWNER_TARGET} PRIVATE shared.c)
if(NOT TALLY_PLATFORM STREQUAL linux)
  target_sources(tally_runtime PRIVATE symbol_absent.c)
  return()
endif()
target_sources(tally_runtime PRIVATE symbol.c)

# What `tally record --locks` preloads. No other program has its pthread calls taken over.
add_library(tally_locks MODULE hooks.c)
tally_source_options(tally_locks)
target_compile_options(tally_locks PRIVATE -fno-sanitize=all -funwind-tables)
target_link_libraries(tally_locks PRIVATE tally ${TALLY_SYSTEM_LIBS})
target_link_options(tally_locks PRIVATE LINKER:-z,now,-z,nodelete,--no-as-needed)
set_target_properties(
  tally_locks PROPERTIES OUTPUT_NAME tally-locks INSTALL_RPATH "$ORIGIN/.."
                         LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/tally)
install(TARGETS tally_locks LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/tally)

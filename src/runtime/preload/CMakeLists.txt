if(NOT TALLY_PLATFORM STREQUAL linux)
  return()
endif()

# What `tally record` preloads beside its other libraries, to hear of the programs that escape them.
add_library(tally_follow MODULE follow.c ../../core/base/trust_linux.c ../../core/base/variables.c)
tally_source_options(tally_follow)
# libc declares that paths are never null, but a program that passes one gets EFAULT.
target_compile_options(tally_follow PRIVATE -fno-sanitize=all -fno-delete-null-pointer-checks)
target_link_libraries(tally_follow PRIVATE ${TALLY_SYSTEM_LIBS})
target_link_options(tally_follow PRIVATE LINKER:-z,now,-z,nodelete)
set_target_properties(tally_follow PROPERTIES OUTPUT_NAME tally-follow
                                              LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/tally)
install(TARGETS tally_follow LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/tally)

# What `tally record --locks` preloads. No other program has its pthread calls taken over.
add_library(tally_locks MODULE locks.c)
tally_source_options(tally_locks)
target_compile_options(tally_locks PRIVATE -fno-sanitize=all -funwind-tables)
target_link_libraries(tally_locks PRIVATE tally ${TALLY_SYSTEM_LIBS})
target_link_options(tally_locks PRIVATE LINKER:-z,now,-z,nodelete,--no-as-needed)
set_target_properties(
  tally_locks PROPERTIES OUTPUT_NAME tally-locks INSTALL_RPATH "$ORIGIN/.."
                         LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/tally)
install(TARGETS tally_locks LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/tally)

add_subdirectory(sampler)

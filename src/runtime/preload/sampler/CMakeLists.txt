if(NOT TALLY_PLATFORM STREQUAL linux)
  return()
endif()

# What `tally record --cpu` preloads. It is apart from libtally-heap so that malloc keeps its speed,
# and apart from libtally so that no other program has its signal calls taken over.
add_library(tally_sampler MODULE clock.c sampler.c signals.c threads.c ../../stacks/load_hook.c
                                 $<TARGET_OBJECTS:tally_support>)
tally_source_options(tally_sampler)
target_compile_options(tally_sampler PRIVATE -fno-sanitize=all -funwind-tables)
target_link_libraries(tally_sampler PRIVATE tally ${TALLY_SYSTEM_LIBS})
target_link_options(tally_sampler PRIVATE LINKER:-z,now,-z,nodelete,--gc-sections)
set_target_properties(
  tally_sampler PROPERTIES OUTPUT_NAME tally-sampler INSTALL_RPATH "$ORIGIN/.."
                           LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/tally)
install(TARGETS tally_sampler LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/tally)

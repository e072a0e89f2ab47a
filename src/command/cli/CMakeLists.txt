if(NOT TALLY_CLI)
  return()
endif()

target_sources(tally_command INTERFACE $<TARGET_OBJECTS:tally_control>)
find_package(Iconv REQUIRED) # part of libc on Linux, but not on macOS
target_link_libraries(tally_command PUBLIC Iconv::Iconv m)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(tally_cli ${sources})
tally_source_options(tally_cli)
target_link_libraries(tally_cli PRIVATE tally_command tally_static)
set_target_properties(tally_cli PROPERTIES OUTPUT_NAME tally EXPORT_NAME command
                                           RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
find_path(TALLY_MICROHTTPD_INCLUDE microhttpd.h)
if(APPLE AND TALLY_MICROHTTPD_INCLUDE) # dlopen follows this to Homebrew's libmicrohttpd
  cmake_path(REPLACE_FILENAME TALLY_MICROHTTPD_INCLUDE lib OUTPUT_VARIABLE packages)
  set_target_properties(tally_cli PROPERTIES BUILD_RPATH ${packages} INSTALL_RPATH ${packages})
endif()
install(TARGETS tally_cli EXPORT tally-targets)

if(NOT CMAKE_CROSSCOMPILING)
  set(manual ${CMAKE_CURRENT_BINARY_DIR})
  add_custom_command(TARGET tally_cli POST_BUILD COMMAND tally_cli --write-manual ${manual})
  install(DIRECTORY ${manual}/man1 TYPE MAN)
  install(FILES ${manual}/bash/tally DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
  install(FILES ${manual}/zsh/_tally DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions)
endif()

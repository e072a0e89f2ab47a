target_sources(
  tally_command
  PRIVATE callgrind.c csv.c folded.c gbench.c imbalance.c markdown.c pprof.c prometheus.c put.c
          schema.c sheet.c sheet_flow.c sheet_parts.c sheet_run.c sheet_stacks.c shown.c trace.c
          tree.c comparison.c comparison_markdown.c comparison_text.c markdown_text.c)

if(TALLY_CLI)
  find_package(ZLIB QUIET)
  if(ZLIB_FOUND)
    target_compile_definitions(tally_command PRIVATE TL_HAVE_ZLIB)
    target_include_directories(tally_command SYSTEM PRIVATE ${ZLIB_INCLUDE_DIRS})
    target_link_libraries(tally_command PUBLIC ${ZLIB_LIBRARIES})
  else()
    message(STATUS "No zlib (Debian package zlib1g-dev): pprof profiles will not be compressed")
  endif()
endif()

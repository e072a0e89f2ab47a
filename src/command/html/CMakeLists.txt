# The page's modules, each after those that it imports.
set(modules data units dom widgets tree flame flame_view charts distribution table calls source section changes
            contents main)
list(TRANSFORM modules REPLACE ".+" "${CMAKE_CURRENT_SOURCE_DIR}/page/\\0.js")
set(styles ${CMAKE_CURRENT_SOURCE_DIR}/page/page.css)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/page.c)

add_custom_command(
  OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} "-DMODULES=${modules}" -DSTYLES=${styles} -DOUT=${embedded} -P
          ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS ${modules} ${styles} embed.cmake
  VERBATIM)
add_custom_target(tally_page DEPENDS ${embedded})
add_dependencies(tally_command tally_page)
target_sources(tally_command PRIVATE data.c html.c ${embedded})

# tally_page(NAME MODULES STYLES): embeds these files of page/ as NAME_script and NAME_styles. Each
# module comes after those that it imports.
function(tally_page name modules styles)
  list(TRANSFORM modules REPLACE ".+" "${CMAKE_CURRENT_SOURCE_DIR}/page/\\0.js")
  list(TRANSFORM styles REPLACE ".+" "${CMAKE_CURRENT_SOURCE_DIR}/page/\\0.css")
  set(embedded ${CMAKE_CURRENT_BINARY_DIR}/${name}.c)
  add_custom_command(
    OUTPUT ${embedded}
    COMMAND ${CMAKE_COMMAND} -DNAME=${name} "-DMODULES=${modules}" "-DSTYLES=${styles}"
            -DOUT=${embedded} -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
    DEPENDS ${modules} ${styles} embed.cmake
    VERBATIM)
  add_custom_target(${name} DEPENDS ${embedded})
  add_dependencies(tally_command ${name})
  target_sources(tally_command PRIVATE ${embedded})
endfunction()

set(shared data units dom state widgets frame charts)
set(report tree flame flame_view distribution table call_profile calls source section changes timeline contents
           live main)
tally_page(tl_page "${shared};${report}" page)
tally_page(tl_history_page "${shared};history_data;history_chart;history_moves;history_main" "page;history")
target_sources(tally_command PRIVATE data.c html.c)

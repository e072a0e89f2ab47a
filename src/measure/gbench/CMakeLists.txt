target_sources(tally_worker PRIVATE complexity.c console.c flags.c instances.c machine.c
                                    observers.c print.c rows.c run.c)
target_sources(tally_control PRIVATE json.c)

# A static library, so that a program with a main of its own takes nothing from it.
tally_library(tally_gbench_main STATIC tally-gbench-main gbench_main main.c)
add_library(tally_gbench INTERFACE)
add_library(tally::gbench ALIAS tally_gbench)
set_target_properties(tally_gbench PROPERTIES EXPORT_NAME gbench)
target_include_directories(
  tally_gbench INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include/tally/gbench>
                         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/tally/gbench>)
target_link_libraries(tally_gbench INTERFACE tally_bench -pthread)
target_link_libraries(tally_gbench_main INTERFACE tally_gbench)
install(TARGETS tally_gbench EXPORT tally-targets)

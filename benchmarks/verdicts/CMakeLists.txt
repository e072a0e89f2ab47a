# The study needs many libraries, so `run` builds the target `verdict_study` itself. They are linked
# statically, so that a relink moves their code too.
pkg_check_modules(VERDICT_LIBRARIES QUIET zlib libzstd liblz4 libxxhash jansson expat libpcre2-8
                  lua5.4 sqlite3)
pkg_check_modules(GOOGLE_BENCHMARK QUIET IMPORTED_TARGET benchmark)
if(NOT VERDICT_LIBRARIES_FOUND OR NOT GOOGLE_BENCHMARK_FOUND)
  return()
endif()
list(TRANSFORM VERDICT_LIBRARIES_LIBRARIES REPLACE "(.+)" "-l:lib\\1.a" OUTPUT_VARIABLE archives)

function(verdict_objects target)
  add_library(${target} OBJECT EXCLUDE_FROM_ALL ${ARGN})
  target_include_directories(${target} PRIVATE . ${VERDICT_LIBRARIES_INCLUDE_DIRS})
  target_compile_definitions(${target} PRIVATE _GNU_SOURCE)
endfunction()

verdict_objects(verdict_shared study.c jobs.c)
verdict_objects(verdict_plain plain.c)
verdict_objects(verdict_ours ours.c)
target_link_libraries(verdict_ours PUBLIC tally::bench)
verdict_objects(verdict_google google.cpp)
target_link_libraries(verdict_google PUBLIC PkgConfig::GOOGLE_BENCHMARK)

file(GLOB changes CONFIGURE_DEPENDS changes/*.c)
verdict_objects(verdict_old ${changes})
verdict_objects(verdict_new ${changes})
target_compile_definitions(verdict_new PRIVATE CHANGED=1)

add_executable(neighbour EXCLUDE_FROM_ALL neighbour.c)
target_include_directories(neighbour PRIVATE ${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR}/include)
add_custom_target(verdict_study DEPENDS neighbour)

# verdict_programs(BUILD PADDING ITEM...) links the items in order, as BUILD/ours, google and plain.
function(verdict_programs build padding)
  foreach(harness ours google plain)
    set(target verdict_${build}_${harness})
    add_executable(${target} EXCLUDE_FROM_ALL)
    target_link_libraries(${target} PRIVATE verdict_${harness} verdict_padding_${padding} ${ARGN} m)
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${harness} RUNTIME_OUTPUT_DIRECTORY ${build})
    add_dependencies(${target} verdict_shared verdict_old verdict_new)
    add_dependencies(verdict_study ${target})
  endforeach()
endfunction()

foreach(bytes 0 16 32)
  verdict_objects(verdict_padding_${bytes} padding.c)
  target_compile_definitions(verdict_padding_${bytes} PRIVATE PADDING="${bytes}")
endforeach()

set(old $<TARGET_OBJECTS:verdict_old>)
set(shared $<TARGET_OBJECTS:verdict_shared>)
verdict_programs(old 0 ${old} ${shared} ${archives})
verdict_programs(new 0 $<TARGET_OBJECTS:verdict_new> ${shared} ${archives})
verdict_programs(p16 16 ${old} ${shared} ${archives})
verdict_programs(p32 32 ${old} ${shared} ${archives})
list(REVERSE archives)
verdict_programs(rev 0 ${shared} ${old} ${archives})

# Both sides again, with each function on a cache line and the libraries on a page. A cost that shows
# here too is not an accident of placement.
foreach(changed 0 1)
  verdict_objects(verdict_aligned_${changed} ${changes})
  target_compile_definitions(verdict_aligned_${changed} PRIVATE CHANGED=${changed})
  target_compile_options(verdict_aligned_${changed} PRIVATE -falign-functions=64)
  add_executable(verdict_aligned_plain_${changed} EXCLUDE_FROM_ALL)
  target_link_libraries(verdict_aligned_plain_${changed} PRIVATE verdict_plain verdict_aligned_${changed}
                        verdict_padding_0 verdict_shared ${archives} m)
  set_target_properties(verdict_aligned_plain_${changed}
                        PROPERTIES OUTPUT_NAME plain RUNTIME_OUTPUT_DIRECTORY aligned${changed})
  add_dependencies(verdict_study verdict_aligned_plain_${changed})
endforeach()

# The study needs many libraries that nothing else does, so `run` builds these targets itself.
pkg_check_modules(
  PAIRS QUIET IMPORTED_TARGET zlib libzstd liblz4 liblzma libbrotlienc libbrotlidec libpng libxxhash
  libcrypto gmp libcjson jansson expat libxml-2.0 libpcre2-8 lua5.4 sqlite3)
if(NOT PAIRS_FOUND OR NOT TARGET tally_translator)
  return()
endif()

# pairs_objects(TARGET FILE...): both harnesses link these same objects.
function(pairs_objects target)
  add_library(${target} OBJECT EXCLUDE_FROM_ALL ${ARGN})
  target_include_directories(${target} PRIVATE .)
  target_compile_definitions(${target} PRIVATE _GNU_SOURCE)
  target_compile_options(${target} PRIVATE -ffunction-sections -fdata-sections)
  target_link_libraries(${target} PRIVATE PkgConfig::PAIRS)
  set(objects ${objects} $<TARGET_OBJECTS:${target}> PARENT_SCOPE)
  set(object_targets ${object_targets} ${target} PARENT_SCOPE)
endfunction()

file(GLOB tables CONFIGURE_DEPENDS kernels/*.c libraries/*.c libraries/*.cpp)
pairs_objects(model_pairs pairs.c ${tables})
foreach(level O0 O1 O2 O3 avx2)
  pairs_objects(model_${level} levels.cpp)
  target_compile_definitions(model_${level} PRIVATE JOB_AT_LEVEL=job_at_${level})
  string(REPLACE avx2 "O3;-march=x86-64-v3" flags ${level})
  target_compile_options(model_${level} PRIVATE -${flags})
endforeach()

add_custom_target(model_plain)
foreach(padding 16 32 48 64)
  add_executable(model_plain_${padding} EXCLUDE_FROM_ALL plain.c)
  target_compile_definitions(model_plain_${padding} PRIVATE PADDING="${padding}")
  target_link_libraries(model_plain_${padding} PRIVATE ${objects} PkgConfig::PAIRS bz2 m)
  set_target_properties(model_plain_${padding} PROPERTIES LINKER_LANGUAGE CXX)
  add_dependencies(model_plain_${padding} ${object_targets})
  add_dependencies(model_plain model_plain_${padding})
endforeach()

add_library(model_main OBJECT EXCLUDE_FROM_ALL ours.c)
target_link_libraries(model_main PRIVATE tally::bench)
add_executable(model_ours EXCLUDE_FROM_ALL ${objects})
target_link_libraries(model_ours PRIVATE model_main tally::bench PkgConfig::PAIRS bz2 m)
add_dependencies(model_ours tally_translator)

# `steadiness` links the same benchmarks again in other ways. This file gives it the compiler, the
# objects and the libraries, a line each.
set(libraries -L$<TARGET_FILE_DIR:tally> -Wl,-rpath,$<TARGET_FILE_DIR:tally> -Wl,--no-as-needed
              -ltally-bench -ltally-heap -ltally)
file(GENERATE OUTPUT link.txt CONTENT "${CMAKE_CXX_COMPILER}
$<TARGET_OBJECTS:model_main>;${objects}
${libraries};${PAIRS_LDFLAGS};-lbz2;-lm
")

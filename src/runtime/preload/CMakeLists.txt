if(NOT TALLY_PLATFORM STREQUAL linux)
  return()
endif()

set(built ${PROJECT_BINARY_DIR}/lib/tally)
set(installed ${CMAKE_INSTALL_LIBDIR}/tally)

# tally_preload(NAME SOURCE...): libtally-NAME.so, which only `tally record` loads.
function(tally_preload name)
  add_library(tally_${name} MODULE ${ARGN} $<TARGET_OBJECTS:tally_support>)
  tally_source_options(tally_${name})
  # libc declares that paths are never null, but a program that passes one gets EFAULT.
  target_compile_options(tally_${name} PRIVATE -fno-sanitize=all -funwind-tables
                                               -fno-delete-null-pointer-checks)
  target_link_libraries(tally_${name} PRIVATE tally ${TALLY_SYSTEM_LIBS})
  # Each mapping costs every fork of the program some microseconds, so code and constants share one.
  target_link_options(tally_${name} PRIVATE LINKER:-z,noseparate-code
                      LINKER:-z,now,-z,nodelete,--no-as-needed,--gc-sections,-Bsymbolic-functions)
  set_target_properties(tally_${name} PROPERTIES OUTPUT_NAME tally-${name} INSTALL_RPATH "$ORIGIN/.."
                                                 LIBRARY_OUTPUT_DIRECTORY ${built})
  install(TARGETS tally_${name} LIBRARY DESTINATION ${installed})
endfunction()

tally_preload(follow follow.c follow_exec.c ../stacks/load_hook.c)
tally_preload(locks locks.c)
# This is apart from libtally-heap so that malloc keeps its speed, and apart from libtally so that no
# other program has its signal stacks and threads taken over.
tally_preload(sampler sampler/clock.c sampler/masks.c sampler/sampler.c sampler/signals.c sampler/stack.c
              sampler/system.c sampler/threads.c ../stacks/load_hook.c)

# The folders that LD_PRELOAD names, as platforms.h explains.
function(tally_link target folder name)
  file(MAKE_DIRECTORY ${built}/${folder})
  file(CREATE_LINK ${target} ${built}/${folder}/${name} SYMBOLIC)
  install(FILES ${built}/${folder}/${name} DESTINATION ${installed}/${folder})
endfunction()

set(own_platforms native)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  list(APPEND own_platforms x86_64 haswell xeon_phi) # glibc before 2.37 tells these apart
  set(other_platforms i586 i686)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  list(APPEND own_platforms aarch64)
endif()

# This needs no 32-bit libc, only a compiler that takes -m32.
file(MAKE_DIRECTORY ${built})
if(other_platforms)
  execute_process(COMMAND ${CMAKE_C_COMPILER} -m32 -shared -nostdlib -s -Wl,-z,noexecstack -xc /dev/null
                          -o ${built}/empty-32.so RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
  if(failed)
    set(other_platforms "")
  else()
    install(FILES ${built}/empty-32.so DESTINATION ${installed})
  endif()
endif()

foreach(platform ${own_platforms})
  foreach(name libtally-follow libtally-locks libtally-sampler)
    tally_link(../${name}.so ${platform} ${name}.so)
  endforeach()
  foreach(name libtally libtally-heap)
    tally_link(../../${name}.so.0 ${platform} ${name}.so)
  endforeach()
  # LD_LIBRARY_PATH names the folder too, for a program that was linked with another release.
  foreach(name libtally libtally-heap libtally-bench)
    tally_link(../../${name}.so.0 ${platform} ${name}.so.0)
  endforeach()
endforeach()
foreach(platform ${other_platforms})
  foreach(name libtally-follow libtally-locks libtally-sampler libtally libtally-heap)
    tally_link(../empty-32.so ${platform} ${name}.so)
  endforeach()
endforeach()

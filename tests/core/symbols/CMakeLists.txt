if(CMAKE_CROSSCOMPILING OR NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|aarch64)$")
  return()
endif()

# One library from each compiler, and gcc's again stripped, with and without a debug file.
set(source ${CMAKE_CURRENT_SOURCE_DIR}/sample.c)
foreach(compiler gcc clang)
  find_program(TALLY_SAMPLE_${compiler} ${compiler})
  if(TALLY_SAMPLE_${compiler})
    add_custom_command(
      OUTPUT ${compiler}.so DEPENDS ${source}
      COMMAND ${TALLY_SAMPLE_${compiler}} -O1 -g -shared -fPIC ${source} -o ${compiler}.so)
    list(APPEND samples ${compiler}.so)
  endif()
endforeach()
if(TALLY_SAMPLE_gcc AND CMAKE_OBJCOPY)
  add_custom_command(
    OUTPUT stripped.so linked.so linked.debug DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/gcc.so
    COMMAND ${CMAKE_OBJCOPY} --strip-all gcc.so stripped.so
    COMMAND ${CMAKE_OBJCOPY} --only-keep-debug gcc.so linked.debug
    COMMAND ${CMAKE_OBJCOPY} --add-gnu-debuglink=linked.debug stripped.so linked.so)
  list(APPEND samples stripped.so)
endif()
add_custom_target(symbols_samples DEPENDS ${samples})

tally_test(symbols test_symbols.c sanitizer.c)
add_dependencies(test_symbols symbols_samples)
target_compile_definitions(test_symbols PRIVATE SOURCE="${source}"
                                                SAMPLES="${CMAKE_CURRENT_BINARY_DIR}")

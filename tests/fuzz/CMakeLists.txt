option(TALLY_FUZZ "Build the libFuzzer targets, which need clang" OFF)
if(NOT TALLY_FUZZ)
  return()
endif()

foreach(parser metrics budgets journal mcp protocol run names notes processor parameters perfmap elf)
  add_executable(fuzz_${parser} ${parser}.c)
  target_include_directories(fuzz_${parser} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_compile_definitions(fuzz_${parser} PRIVATE _GNU_SOURCE)
  target_link_libraries(fuzz_${parser} PRIVATE tally_command tally_static -fsanitize=fuzzer)
endforeach()

add_executable(fuzz_gbench gbench.c)
target_include_directories(fuzz_gbench PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(fuzz_gbench PRIVATE _GNU_SOURCE)
target_link_libraries(fuzz_gbench PRIVATE tally_bench_static -fsanitize=fuzzer)

add_executable(fuzz_filter filter.c ${PROJECT_SOURCE_DIR}/src/runtime/filter/program.c)
target_include_directories(fuzz_filter PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(fuzz_filter PRIVATE -fsanitize=fuzzer)

if(TARGET tally_translator)
  add_executable(fuzz_translator translator.c ../translator/programs/generate.c
                 ../translator/programs/instruction.c ${PROJECT_SOURCE_DIR}/src/translator/decode.c
                 ${PROJECT_SOURCE_DIR}/src/translator/model/operation.c
                 ${PROJECT_SOURCE_DIR}/src/translator/model/prices.c)
  target_include_directories(fuzz_translator PRIVATE .. ${ZYDIS_INCLUDE_DIR})
  target_link_libraries(fuzz_translator PRIVATE exact_run ${ZYDIS_LIBRARY} -fsanitize=fuzzer)
  add_dependencies(fuzz_translator exact_sequences)
endif()

# The translator has no libc, and runs on the program's own thread pointer and vector registers.
# Instrumentation, LTO and hardening would break it, and it is linked at a fixed address.
set(hardening "-fstack-protector|-fhardened|-fsplit-stack|-ftrapv|-fexceptions|-fzero-call-used-regs")
string(APPEND hardening "|-ftrivial-auto-var-init|-D_FORTIFY|-Wp,-D_FORTIFY|--?specs=[^ ]*hardened")
set(placing "-fpi[ce]|-fPI[CE]|-pie|-static-pie|-Wl,-pie|-rdynamic|-mfpmath")
tally_drop_flags("${TALLY_INSTRUMENTING_FLAGS}|-flto|-ffat-lto|${hardening}|${placing}")

add_executable(
  tally_translator
  ../core/exact/program.c assemble.c cache.c clone.c counting.c cpu.c decode.c dispatch.c dynamic.c emit.c exec.c
  image.c indirect.c main.c mappings.c pauses.c process.c profile.c recover.c regions.c runtime.c scan.c signals.c
  stack.c syscalls.c thread.c trampolines.c writer.c zydis.c
  model/block.c model/caches.c model/compile.c model/costs.c model/front.c model/kernel.c model/link.c
  model/memory.c model/model.c model/operation.c model/predictor.c model/prices.c model/replay.c model/sampling.c
  model/timing.c model/trace.c model/warming.c
  paths/costs.c paths/functions.c paths/paths.c paths/shadow.c paths/sites.c paths/tree.c)
tally_source_options(tally_translator)

# It loads Zydis itself, by the name that the run-time package provides.
get_filename_component(zydis_file ${ZYDIS_LIBRARY} REALPATH)
get_filename_component(zydis_folder ${zydis_file} DIRECTORY)
get_filename_component(zydis_name ${zydis_file} NAME)
string(REGEX MATCH "^libZydis\\.so(\\.[0-9]+\\.[0-9]+)?" zydis_name ${zydis_name})
target_compile_definitions(tally_translator PRIVATE TL_ZYDIS_FOLDER="${zydis_folder}"
                                                    TL_ZYDIS_NAME="${zydis_name}")
target_include_directories(tally_translator SYSTEM PRIVATE ${ZYDIS_INCLUDE_DIR})
target_compile_options(
  tally_translator PRIVATE -O2 -ffreestanding -fno-pie -fno-stack-protector -fcf-protection=none
                           -mgeneral-regs-only -fno-strict-aliasing -U_FORTIFY_SOURCE)

# Linked inside the range that program.h reserves, where 32-bit addresses reach it.
set(header ${PROJECT_SOURCE_DIR}/src/core/exact/program.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
file(STRINGS ${header} start REGEX "define TL_TRANSLATOR_START")
string(REGEX MATCH "0x[0-9a-f]+" start "${start}")
include(CheckLinkerFlag)
check_linker_flag(C "-Wl,-Ttext-segment=${start}" TALLY_HAVE_TEXT_SEGMENT)
if(TALLY_HAVE_TEXT_SEGMENT)
  set(place -Ttext-segment)
else()
  set(place --image-base)
endif()
target_link_options(tally_translator PRIVATE -static -nostdlib LINKER:${place}=${start})
set_target_properties(
  tally_translator
  PROPERTIES OUTPUT_NAME translator
             RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/tally
             POSITION_INDEPENDENT_CODE OFF
             INTERPROCEDURAL_OPTIMIZATION OFF
             SKIP_BUILD_RPATH ON
             INSTALL_RPATH "")
install(TARGETS tally_translator RUNTIME DESTINATION ${CMAKE_INSTALL_LIBDIR}/tally)

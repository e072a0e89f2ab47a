option(TALLY_EXACT "Build the counting translator, where the platform and Zydis allow" ON)

target_sources(tally_support PRIVATE client.c names.c)

if(NOT TALLY_EXACT)
  set(unavailable "tally was built with TALLY_EXACT off")
elseif(NOT TALLY_PLATFORM STREQUAL linux OR NOT CMAKE_SIZEOF_VOID_P EQUAL 8
       OR NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  set(unavailable "they need x86-64 Linux")
else()
  find_path(ZYDIS_INCLUDE_DIR Zydis/Decoder.h)
  find_library(ZYDIS_LIBRARY libZydis.so)
  if(ZYDIS_INCLUDE_DIR AND ZYDIS_LIBRARY)
    include(CheckCSourceCompiles)
    set(CMAKE_REQUIRED_INCLUDES ${ZYDIS_INCLUDE_DIR})
    check_c_source_compiles("#include <Zydis/Zydis.h>
                             int main(void) { return !sizeof &ZydisDecoderDecodeOperands; }"
                            TALLY_HAVE_ZYDIS_4)
  endif()
  if(NOT TALLY_HAVE_ZYDIS_4)
    set(unavailable "tally was built without Zydis 4 (install libzydis-dev and rebuild)")
  endif()
endif()

if(unavailable)
  message(STATUS "No exact counts: ${unavailable}")
  target_sources(tally_support PRIVATE unavailable.c)
  set_source_files_properties(unavailable.c TARGET_DIRECTORY tally_support PROPERTIES
                              COMPILE_DEFINITIONS "TL_EXACT_UNAVAILABLE=\"${unavailable}\"")
  return()
endif()

target_sources(tally_support PRIVATE collect.c launch.c locate.c program.c)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_source_files_properties(
  locate.c TARGET_DIRECTORY tally_support PROPERTIES COMPILE_DEFINITIONS
  "TL_BIN_TO_LIB=\"${bin_to_lib}\";TL_INSTALLED_LIB=\"${CMAKE_INSTALL_FULL_LIBDIR}\"")
add_subdirectory(translator)

# Whether the translator can be built. If not, TALLY_EXACT_UNAVAILABLE says why.
option(TALLY_EXACT "Build the counting translator, where the platform and Zydis allow" ON)

if(NOT TALLY_EXACT)
  set(TALLY_EXACT_UNAVAILABLE "tally was built with TALLY_EXACT off")
elseif(NOT TALLY_PLATFORM STREQUAL linux OR NOT CMAKE_SIZEOF_VOID_P EQUAL 8
       OR NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  set(TALLY_EXACT_UNAVAILABLE "they need x86-64 Linux")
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
    set(TALLY_EXACT_UNAVAILABLE "tally was built without Zydis 4 (install libzydis-dev and rebuild)")
  endif()
endif()

if(TALLY_EXACT_UNAVAILABLE)
  message(STATUS "No exact counts: ${TALLY_EXACT_UNAVAILABLE}")
endif()

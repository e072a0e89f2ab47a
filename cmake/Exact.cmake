# Whether the translator can be built. If not, TALLY_EXACT_UNAVAILABLE says why.
option(TALLY_EXACT "Build the counting translator, where the platform and Zydis allow" ON)

if(NOT TALLY_EXACT)
  set(TALLY_EXACT_UNAVAILABLE "tally was built with TALLY_EXACT off")
elseif(NOT TALLY_PLATFORM STREQUAL linux OR NOT CMAKE_SIZEOF_VOID_P EQUAL 8
       OR NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  set(TALLY_EXACT_UNAVAILABLE "they need x86-64 Linux")
else()
  find_path(ZYDIS_INCLUDE_DIR Zydis/Zydis.h)
  find_library(ZYDIS_LIBRARY libZydis.so)
  if(ZYDIS_INCLUDE_DIR AND ZYDIS_LIBRARY)
    file(STRINGS ${ZYDIS_INCLUDE_DIR}/Zydis/Zydis.h zydis_version REGEX "^#define ZYDIS_VERSION ")
    string(REGEX MATCH "0x[0-9A-Fa-f]+" zydis_version "${zydis_version}")
    math(EXPR zydis_major "${zydis_version} >> 48")
    # Version 5 also decodes APX, whose sixteen more registers the translator does not keep.
    if(NOT zydis_major EQUAL 4)
      set(TALLY_EXACT_UNAVAILABLE
          "tally needs Zydis 4, and its build found Zydis ${zydis_major} (install version 4 and rebuild)")
    endif()
  else()
    set(TALLY_EXACT_UNAVAILABLE "tally was built without Zydis 4 (install libzydis-dev and rebuild)")
  endif()
endif()

if(TALLY_EXACT_UNAVAILABLE)
  message(STATUS "No exact counts: ${TALLY_EXACT_UNAVAILABLE}")
endif()

# Takes out of this directory's flags those that match `pattern`. Others stay, such as a packager's
# --sysroot, -B, -g and -ffile-prefix-map.
function(tally_drop_flags pattern)
  string(TOUPPER "${CMAKE_BUILD_TYPE};${CMAKE_CONFIGURATION_TYPES}" types)
  foreach(kind C CXX EXE_LINKER MODULE_LINKER)
    set(names CMAKE_${kind}_FLAGS)
    foreach(type ${types})
      list(APPEND names CMAKE_${kind}_FLAGS_${type})
    endforeach()
    foreach(name ${names})
      string(REPLACE " " "  " flags " ${${name}} ")
      string(REGEX REPLACE " (${pattern})[^ ]* " "" flags "${flags}")
      string(REPLACE "  " " " flags "${flags}")
      set(${name} "${flags}" PARENT_SCOPE)
    endforeach()
  endforeach()
  foreach(property COMPILE_OPTIONS LINK_OPTIONS)
    get_directory_property(options ${property})
    list(FILTER options EXCLUDE REGEX "(^|:)(${pattern})")
    set_directory_properties(PROPERTIES ${property} "${options}")
  endforeach()
endfunction()

# Flags that add calls to a run-time library.
set(TALLY_INSTRUMENTING_FLAGS
    "-fsanitize|-fno-sanitize|-shared-libasan|-static-lib[a-z]*san|--?coverage|-ftest-coverage|-fcoverage|-fprofile|-pg|-finstrument|-fxray")

# tally_source_options(TARGET): how the product's own source is compiled.
function(tally_source_options target)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src
                                               ${PROJECT_SOURCE_DIR}/include)
  target_compile_definitions(${target} PRIVATE _GNU_SOURCE ${TALLY_PLATFORM_MACRO}
                                               TL_VERSION="${PROJECT_VERSION}")
  set_target_properties(${target} PROPERTIES C_STANDARD 11 C_EXTENSIONS ON C_VISIBILITY_PRESET
                                             hidden POSITION_INDEPENDENT_CODE ON)
  # Lazy binding would charge the first call of each libc function to whatever is being measured.
  if(NOT APPLE)
    target_compile_options(${target} PRIVATE -fno-plt)
  endif()
  # Inside a project that chose no build type, our own cost must still be small.
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    target_compile_options(${target} PRIVATE -O2)
  endif()
  if(TALLY_STRICT)
    target_compile_options(
      ${target} PRIVATE -Werror -Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes
                        -Wmissing-prototypes -Wformat=2 -Wundef -Wvla -Wwrite-strings)
    # Newer clangs would object to every enum constant that is used as a number.
    target_compile_options(${target} PRIVATE $<$<C_COMPILER_ID:Clang,AppleClang>:-Wno-enum-float-conversion>)
  elseif(NOT PROJECT_IS_TOP_LEVEL)
    target_compile_options(${target} PRIVATE -w) # the parent project's warnings are for its own code
  endif()
endfunction()

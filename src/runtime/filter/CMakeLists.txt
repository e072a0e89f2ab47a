# The archive has no imports of its own to rewrite.
if(TALLY_PLATFORM STREQUAL linux)
  tally_objects(tally_filter)
  target_sources(tally PRIVATE $<TARGET_OBJECTS:tally_filter>)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|aarch64|arm64)$" AND CMAKE_SIZEOF_VOID_P EQUAL 8)
    target_sources(tally_filter PRIVATE filter.c program.c ../heap/rebind.c ../preload/late.c)
    target_compile_options(tally_filter PRIVATE -fno-sanitize=all) # a sanitizer's start calls prctl
  else()
    target_sources(tally_filter PRIVATE filter_absent.c)
  endif()
endif()

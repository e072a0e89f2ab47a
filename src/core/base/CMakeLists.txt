# Every file here is built for every system, unless its name ends with a system's.
file(GLOB portable CONFIGURE_DEPENDS *.c)
list(FILTER portable EXCLUDE REGEX "(_linux|_darwin|_posix|/version)\\.c$")
target_sources(tally_support PRIVATE ${portable})
tally_platform_sources(tally_support c_locale cpus directory process sandbox self thread timed_lock vitals write)
if(TALLY_PLATFORM STREQUAL darwin)
  target_sources(tally_support PRIVATE local_darwin.c)
endif()
target_sources(tally_runtime PRIVATE version.c)

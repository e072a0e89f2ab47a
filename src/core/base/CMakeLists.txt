target_sources(tally_support PRIVATE error.c file.c flags.c format.c index.c library.c memory.c
                                     text.c variables.c)
tally_platform_sources(tally_support c_locale cpus directory process self thread timed_lock trust vitals write)
if(TALLY_PLATFORM STREQUAL darwin)
  target_sources(tally_support PRIVATE local_darwin.c)
endif()
target_sources(tally_runtime PRIVATE version.c)

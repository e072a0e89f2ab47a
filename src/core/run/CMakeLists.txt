# Every file here is built into every library, apart from each system's own and the command's.
file(GLOB portable CONFIGURE_DEPENDS *.c)
list(FILTER portable EXCLUDE REGEX "(_linux|_darwin|_posix|/comparison)\\.c$")
target_sources(tally_support PRIVATE ${portable})
target_sources(tally_command PRIVATE comparison.c)
tally_platform_sources(tally_support machine)
add_subdirectory(merge)

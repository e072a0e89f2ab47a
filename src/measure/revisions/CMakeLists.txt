# A benchmark program records its own commit. Only the command builds revisions.
target_sources(tally_control PRIVATE git.c)
target_sources(tally_command PRIVATE checkout.c libraries.c paths.c repository.c)

tally_embed(checkout.sh checkout_script)
tally_embed(libraries.sh libraries_script)
set_property(SOURCE checkout.c libraries.c TARGET_DIRECTORY tally_command PROPERTY INCLUDE_DIRECTORIES
             ${CMAKE_CURRENT_BINARY_DIR})

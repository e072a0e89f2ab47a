tally_add_subdirectories()

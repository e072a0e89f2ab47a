if(NOT TARGET tally_cli OR NOT TALLY_PLATFORM STREQUAL linux)
  return()
endif()
tally_scenario(sampling_stacks stacks.py)
tally_scenario(sampling_services services.py)
tally_scenario(sampling_slices slices.py)

tally_test(sampling test_sampling.c)
target_link_libraries(test_sampling PRIVATE tally_command)

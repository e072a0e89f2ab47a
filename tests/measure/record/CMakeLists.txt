if(NOT TARGET tally_cli)
  return()
endif()
tally_scenario(record_heap heap.py)
tally_scenario(record_cpu cpu.py)
tally_scenario(record_command command.py)

tally_test(merge test_merge.c)
target_link_libraries(test_merge PRIVATE tally_command)

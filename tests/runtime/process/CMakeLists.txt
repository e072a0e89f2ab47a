tally_test(process_own_stack own_stack.c)
target_link_options(test_process_own_stack PRIVATE LINKER:-z,now)
tally_scenario(process_host host.py)

# A sanitizer would add to the frames that it measures.
set_tests_properties(process_own_stack PROPERTIES LABELS unsanitized)

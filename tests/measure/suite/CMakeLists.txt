tally_test(control_messages messages.c)
target_sources(test_control_messages PRIVATE $<TARGET_OBJECTS:tally_control>)

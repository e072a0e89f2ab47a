tally_test(meter_lists lists.c)
tally_test(meter_native native.c)
tally_test(meter_host host.c)
target_link_options(test_meter_host PRIVATE LINKER:-z,now)

function(tally_test_with_fake_kernel name source)
  tally_test(${name} ${source} fake_kernel.c)
  target_link_options(test_${name} PRIVATE
                      LINKER:--wrap=tl_file_read_line,--wrap=tl_directory_next)
endfunction()

tally_test_with_fake_kernel(meter_counters counters.c)
tally_test_with_fake_kernel(meter_processors processors.c)
if(CMAKE_SYSTEM_PROCESSOR MATCHES x86_64)
  tally_test_with_fake_kernel(meter_rdpmc rdpmc.c)
endif()

tally_scenario(meter_pmu_vm pmu_vm.py)
tally_scenario(meter_uncountable uncountable.py)

# A sanitizer would add to the frames and the page faults that it measures.
set_tests_properties(meter_host PROPERTIES LABELS unsanitized)

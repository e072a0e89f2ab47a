target_sources(
  tally_runtime
  PRIVATE catalog.c clock.c exact.c heap.c identity.c list.c open.c read.c rusage.c source.c user.c
          value.c)
target_sources(tally_support PRIVATE from_meter.c)
tally_platform_sources(tally_runtime cpu_time thread_rusage timer)

if(TALLY_PLATFORM STREQUAL darwin)
  target_sources(tally_runtime PRIVATE kperf_darwin.c)
endif()
if(NOT TALLY_PLATFORM STREQUAL linux)
  target_sources(tally_runtime PRIVATE pfm_absent.c pmu_absent.c stand_ins.c)
  tally_platform_sources(tally_runtime events)
  return()
endif()

target_sources(tally_runtime PRIVATE perf_group.c perf_open.c perf_plan.c perf_read.c
                                     perf_reason.c pmu.c)
target_sources(tally_support PRIVATE ../../core/base/perf_kernel_linux.c)
include(CheckIncludeFile)
check_include_file(perfmon/pfmlib_perf_event.h TALLY_HAVE_LIBPFM)
if(TALLY_HAVE_LIBPFM)
  target_sources(tally_runtime PRIVATE pfm.c)
else()
  target_sources(tally_runtime PRIVATE pfm_absent.c)
endif()

target_sources(
  tally_runtime
  PRIVATE catalog.c clock.c cpu_time.c exact.c heap.c identity.c list.c open.c perf_group.c
          perf_kernel.c perf_open.c perf_plan.c perf_read.c perf_reason.c pmu.c read.c rusage.c
          source.c user.c value.c)

include(CheckIncludeFile)
check_include_file(perfmon/pfmlib_perf_event.h TALLY_HAVE_LIBPFM)
if(TALLY_HAVE_LIBPFM)
  target_sources(tally_runtime PRIVATE pfm.c)
else()
  target_sources(tally_runtime PRIVATE pfm_absent.c)
endif()

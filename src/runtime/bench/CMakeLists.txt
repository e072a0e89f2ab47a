tally_objects(tally_worker)
target_sources(tally_worker PRIVATE body.c empty.c family.c job.c pipes.c
                                    registry.c report.c stopwatch.c team.c worker.c)
set_source_files_properties(empty.c PROPERTIES COMPILE_OPTIONS -fplt)
target_sources(tally_control PRIVATE channel.c protocol.c)

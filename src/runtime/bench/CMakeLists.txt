tally_objects(tally_worker)
target_sources(tally_worker PRIVATE body.c breakdown.c empty.c stopwatch.c job.c pipes.c
                                    registry.c worker.c)
set_source_files_properties(empty.c PROPERTIES COMPILE_OPTIONS -fplt)
target_sources(tally_control PRIVATE channel.c protocol.c)

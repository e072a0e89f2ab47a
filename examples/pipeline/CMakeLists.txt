add_executable(example_pipeline pipeline.c)
target_compile_definitions(example_pipeline PRIVATE _GNU_SOURCE)
target_link_libraries(example_pipeline PRIVATE tally::heap Threads::Threads)
set_target_properties(example_pipeline PROPERTIES OUTPUT_NAME pipeline)

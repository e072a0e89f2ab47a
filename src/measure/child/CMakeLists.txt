target_sources(tally_command PRIVATE child.c)
target_sources(tally_support PRIVATE ../../core/base/environment.c ../../core/base/pid_pattern.c)

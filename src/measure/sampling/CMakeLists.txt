if(TALLY_PLATFORM STREQUAL linux)
  target_sources(
    tally_command
    PRIVATE account.c attach.c blocking.c elf_code.c images.c instructions.c listed_names.c naming.c
            proc.c records.c rings.c sampling.c snapshot.c space.c store.c tracked.c tracker.c
            walk.c)
else()
  target_sources(tally_command PRIVATE sampling_absent.c)
endif()

if(NOT TALLY_PLATFORM STREQUAL linux)
  tally_library(tally_heap SHARED tally-heap heap trace_absent.c $<TARGET_OBJECTS:tally_support>)
  tally_library(tally_heap_static STATIC tally-heap heap_static trace_absent.c)
  target_link_libraries(tally_heap PUBLIC tally PRIVATE ${TALLY_SYSTEM_LIBS})
  target_link_libraries(tally_heap_static PUBLIC tally_static)
  # dyld takes interposers only from shared libraries.
  if(TALLY_PLATFORM STREQUAL darwin)
    target_sources(tally_heap PRIVATE family_darwin.c hooks.c records.c sizes.c)
    target_compile_options(tally_heap PRIVATE -fno-sanitize=all -fno-builtin)
  endif()
  return()
endif()

set(common blocks.c costs.c family_linux.c footprint.c hooks.c malloc.c odds.c operators.c pass.c
           pool.c ranges.c records.c session.c sizes.c trace.c)
tally_library(
  tally_heap SHARED tally-heap heap ${common} allocator_hooks.c bootstrap.c imports.c link_shared.c
  loader_hooks.c mapping_hooks.c rebind.c ../stacks/load_hook.c $<TARGET_OBJECTS:tally_support>)
set_source_files_properties(loader_hooks.c PROPERTIES COMPILE_OPTIONS "-O2;-foptimize-sibling-calls")
tally_library(tally_heap_static STATIC tally-heap heap_static ${common} link_static.c unwrapped.c)
target_compile_definitions(tally_heap_static PRIVATE TL_HEAP_WRAP)
foreach(target tally_heap tally_heap_static)
  # The hooks run before a sanitizer has started, and C++ exceptions pass through them.
  target_compile_options(${target} PRIVATE -fno-sanitize=all -fno-builtin-malloc -funwind-tables)
endforeach()

# A program that only uses `new`, or allocates only through other libraries, names nothing here,
# and --as-needed would drop the library.
target_link_libraries(tally_heap PUBLIC tally PRIVATE ${TALLY_SYSTEM_LIBS})
target_link_options(tally_heap INTERFACE LINKER:--no-as-needed)

# Our `new` needs a static C++ library's __throw_bad_alloc, but a C program must be able to lack
# it. Asking for a neighbour that nothing here calls brings it in where it exists.
set(TALLY_THROW_FLAG -Wl,-u,_ZSt16__throw_bad_castv CACHE INTERNAL "")
target_link_options(tally_heap INTERFACE ${TALLY_THROW_FLAG})
target_link_options(tally_heap_static INTERFACE ${TALLY_THROW_FLAG})

file(STRINGS operators.h operators REGEX "^    X\\(_Z" )
string(REGEX MATCHALL "    X\\(_Z[A-Za-z0-9_]+" operators "${operators}")
list(TRANSFORM operators REPLACE "    X\\(" "")
set(wrapped malloc free calloc realloc reallocarray aligned_alloc memalign posix_memalign valloc
            pvalloc ${operators})
list(TRANSFORM wrapped PREPEND --wrap= OUTPUT_VARIABLE flags)
list(JOIN flags , flags)
# gcc leaves the index of the unwind tables out of a static program unless it is asked for.
set(flags "-Wl,--eh-frame-hdr,-u,tl_heap_start,-u,__wrap__Znwm,${flags}")
target_link_libraries(tally_heap_static PUBLIC tally_static)
target_link_options(tally_heap_static INTERFACE ${flags})
set(TALLY_WRAP_FLAGS ${flags} CACHE INTERNAL "")

# `pkg-config --static` without -static gives those flags to a link with the shared library.
list(TRANSFORM wrapped REPLACE "(.+)" "LINKER:--defsym=__wrap_\\1=\\1" OUTPUT_VARIABLE aliases)
target_link_options(tally_heap PRIVATE ${aliases})

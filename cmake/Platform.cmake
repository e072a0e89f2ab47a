# Which system's files are built, and how its linker is spoken to.
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  set(native linux)
elseif(APPLE)
  set(native darwin)
else()
  set(native posix)
endif()
set(TALLY_PLATFORM ${native} CACHE STRING "linux, darwin, or posix for any other Unix")
if(NOT TALLY_PLATFORM MATCHES "^(linux|darwin|posix)$")
  message(FATAL_ERROR "TALLY_PLATFORM is linux, darwin or posix, not '${TALLY_PLATFORM}'")
endif()
string(TOUPPER TL_PLATFORM_${TALLY_PLATFORM} TALLY_PLATFORM_MACRO)

# tally_platform_sources(TARGET STEM...): adds STEM_<platform>.c, or failing that STEM_posix.c.
function(tally_platform_sources target)
  foreach(stem ${ARGN})
    if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${stem}_${TALLY_PLATFORM}.c)
      target_sources(${target} PRIVATE ${stem}_${TALLY_PLATFORM}.c)
    else()
      target_sources(${target} PRIVATE ${stem}_posix.c)
    endif()
  endforeach()
endfunction()

# TALLY_HEAP_FLAG links libtally-heap even into a program that names nothing in it. It is one word,
# because pkg-config may reorder or merge separate ones.
#
# TALLY_OWNER_TARGET holds the tables through which one copy of the runtime calls another. Apple's
# linker leaves no weak symbol undefined, so there every copy has them, and dyld picks one.
if(APPLE)
  set(TALLY_ORIGIN @loader_path)
  set(TALLY_OWNER_TARGET tally_runtime)
  set(TALLY_SHARED_FLAGS LINKER:-dead_strip)
  set(TALLY_HEAP_FLAG -Wl,-needed-ltally-heap)
else()
  set(TALLY_ORIGIN $ORIGIN)
  set(TALLY_OWNER_TARGET tally)
  # Never unloaded, since fork and exit handlers point into it.
  set(TALLY_SHARED_FLAGS LINKER:-z,now,-z,nodelete,--gc-sections)
  set(TALLY_EXPORT_FLAGS LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/tally.map)
  set(TALLY_OWN_CALLS_FLAGS LINKER:-Bsymbolic-functions)
  set(TALLY_HEAP_FLAG -Wl,--push-state,--no-as-needed,-ltally-heap,--pop-state)
endif()

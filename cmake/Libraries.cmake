# The targets that the folders under src/ add their files to, and the core library.

# tally_objects(NAME): a set of source files, compiled once for everything that includes them.
function(tally_objects name)
  add_library(${name} OBJECT EXCLUDE_FROM_ALL)
  tally_source_options(${name})
  target_compile_options(${name} PRIVATE -ffunction-sections -fdata-sections)
endfunction()

# tally_library(TARGET SHARED|STATIC FILE_NAME ALIAS): a library that users link.
function(tally_library target kind file_name alias)
  add_library(${target} ${kind} ${ARGN})
  add_library(tally::${alias} ALIAS ${target})
  tally_source_options(${target})
  target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                 $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  set_target_properties(
    ${target}
    PROPERTIES OUTPUT_NAME ${file_name} EXPORT_NAME ${alias} VERSION ${PROJECT_VERSION} SOVERSION 0
               LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
               ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib INSTALL_RPATH ${TALLY_ORIGIN})
  if(kind STREQUAL SHARED)
    target_link_options(${target} PRIVATE ${TALLY_SHARED_FLAGS})
  endif()
  # The malloc hooks must have no version, or they could not stand in for libc's.
  if(kind STREQUAL SHARED AND NOT alias STREQUAL heap)
    target_link_options(${target} PRIVATE ${TALLY_EXPORT_FLAGS})
  endif()
  install(TARGETS ${target} EXPORT tally-targets)
endfunction()

tally_objects(tally_support) # no process-wide state, so each shared library has a private copy
tally_objects(tally_runtime) # process-wide state, which lives in libtally alone
tally_objects(tally_control) # drives workers, for libtally-bench and the command
tally_objects(tally_command) # the command's, which may use other libraries and malloc

set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)
list(TRANSFORM CMAKE_DL_LIBS PREPEND -l OUTPUT_VARIABLE loader_libs)
set(TALLY_SYSTEM_LIBS ${CMAKE_THREAD_LIBS_INIT} ${loader_libs})

set(core $<TARGET_OBJECTS:tally_support> $<TARGET_OBJECTS:tally_runtime>)
tally_library(tally SHARED tally tally ${core})
tally_library(tally_static STATIC tally tally_static ${core})
target_link_libraries(tally PRIVATE ${TALLY_SYSTEM_LIBS})
target_link_libraries(tally_static PUBLIC ${TALLY_SYSTEM_LIBS})
target_link_options(tally PRIVATE ${TALLY_OWN_CALLS_FLAGS})

# tally_embed(FILE NAME): writes NAME.h, which holds the file as the NUL-terminated array NAME.
function(tally_embed file name)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} hex HEX)
  string(REGEX REPLACE ".." "0x\\0," bytes "${hex}")
  file(CONFIGURE OUTPUT ${name}.h CONTENT "static const unsigned char ${name}[] = {${bytes} 0};\n")
endfunction()

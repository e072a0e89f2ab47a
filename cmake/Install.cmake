# Headers, pkg-config files and the CMake package. All of them still work after a move.
include(CMakePackageConfigHelpers)

install(DIRECTORY include/tally TYPE INCLUDE PATTERN .clang-format EXCLUDE)
install(FILES LICENSE README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

file(RELATIVE_PATH includedir ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN TALLY_SYSTEM_LIBS " " system_libs)

function(tally_pkg_config name description requires libs static_libs)
  configure_file(cmake/tally.pc.in pkgconfig/${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/pkgconfig/${name}.pc
          DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

tally_pkg_config(tally "Meters and spans" "" "-Wl,-rpath,\${libdir} -ltally" "${system_libs}")
tally_pkg_config(tally-heap "Meters and spans, with allocations" tally
                 "${TALLY_HEAP_FLAG} ${TALLY_THROW_FLAG}" "${TALLY_WRAP_FLAGS}")
tally_pkg_config(tally-bench "Benchmarks" tally-heap "-ltally-bench" "")

# Google Benchmark's names lie in folders that no tool searches unless it is told to.
set(headers /tally/gbench)
tally_pkg_config(tally-gbench "Google Benchmark suites" tally-bench "-pthread" "")
tally_pkg_config(tally-gbench-main "Google Benchmark suites, with a main" tally-gbench
                 "-ltally-gbench-main" "")
install(DIRECTORY cmake/gbench DESTINATION ${CMAKE_INSTALL_LIBDIR}/tally)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/tally)
install(EXPORT tally-targets NAMESPACE tally:: FILE tally-config.cmake DESTINATION ${package_dir})
write_basic_package_version_file(tally-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/tally-config-version.cmake DESTINATION ${package_dir})

target_sources(tally_control PRIVATE child.c descendants.c lib_folder.c scratch.c signals.c witness.c)

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH include_to_lib ${CMAKE_INSTALL_FULL_INCLUDEDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_property(SOURCE lib_folder.c TARGET_DIRECTORY tally_control PROPERTY COMPILE_DEFINITIONS
             TL_BIN_TO_LIB="${bin_to_lib}" TL_INCLUDE_TO_LIB="${include_to_lib}"
             TL_INSTALLED_LIB="${CMAKE_INSTALL_FULL_LIBDIR}")

# `cpack` in the build tree makes a .deb; `cpack --config CPackSourceConfig.cmake`, a tarball.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The tally authors")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${PROJECT_BINARY_DIR}/lib)

# tally_debian_packages(VARIABLE LIBRARY...): adds the packages that hold these libraries here.
function(tally_debian_packages variable)
  set(packages ${${variable}})
  foreach(name ${ARGN})
    find_library(TALLY_LIBRARY_${name} ${name})
    file(REAL_PATH ${TALLY_LIBRARY_${name}} file)
    execute_process(COMMAND dpkg-query --search ${file} OUTPUT_VARIABLE owner ERROR_QUIET)
    string(REGEX MATCH "^[^:]+" package "${owner}")
    list(APPEND packages ${package})
  endforeach()
  list(JOIN packages ", " packages)
  set(${variable} "${packages}" PARENT_SCOPE)
endfunction()

# These are loaded on demand, so dpkg-shlibdeps cannot see them.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS pkg-config)
tally_debian_packages(CPACK_DEBIAN_PACKAGE_RECOMMENDS dw pfm microhttpd)
if(NOT TALLY_EXACT_UNAVAILABLE)
  tally_debian_packages(CPACK_DEBIAN_PACKAGE_DEPENDS Zydis)
endif()

set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_PACKAGE_FILE_NAME tally-${PROJECT_VERSION})
# The patterns see whole paths, and the source may itself lie under a folder called build.
string(REGEX REPLACE "[^A-Za-z0-9/_-]" "." top ${PROJECT_SOURCE_DIR})
set(CPACK_SOURCE_IGNORE_FILES "^${top}/build[^/]*/" "/[.]git(/|$)" "/node_modules(/|$)" /__pycache__/)
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)

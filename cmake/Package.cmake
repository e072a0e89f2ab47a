# `cpack` in the build tree makes a .deb; `cpack --config CPackSourceConfig.cmake`, a tarball.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The tally authors")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${PROJECT_BINARY_DIR}/lib)
# These are loaded on demand, so dpkg-shlibdeps cannot see them.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libzydis4.0, libdw1, libpfm4, libmicrohttpd12, pkg-config")

set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_PACKAGE_FILE_NAME tally-${PROJECT_VERSION})
# The patterns see whole paths, and the source may itself lie under a folder called build.
string(REGEX REPLACE "[^A-Za-z0-9/_-]" "." top ${PROJECT_SOURCE_DIR})
set(CPACK_SOURCE_IGNORE_FILES "^${top}/build[^/]*/" "/[.]git(/|$)" /node_modules/ /__pycache__/)
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)

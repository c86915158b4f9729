# What `cmake --install` and CPack deliver.
install(TARGETS gridkiln DESTINATION bin COMPONENT program)

# One folder for all, because the examples and the pages find each other by relative paths.
install(FILES README.md DESTINATION share/gridkiln COMPONENT manual)
install(DIRECTORY docs configs data DESTINATION share/gridkiln COMPONENT manual PATTERN out EXCLUDE)

if(GRIDKILN_INSTALL_LIBRARIES)
  install(CODE "execute_process(
      COMMAND bash -euo pipefail -c [[source \"$0\"; copy_libraries \"$@\"]]
              [[${PROJECT_SOURCE_DIR}/tools/libraries.sh]] [[$<TARGET_FILE:gridkiln>]]
              \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${private_libraries}\" [[${CMAKE_STRIP}]]
      COMMAND_ERROR_IS_FATAL ANY)" COMPONENT program)
endif()

set(CPACK_GENERATOR TGZ)
find_program(DPKG_SHLIBDEPS dpkg-shlibdeps)
if(DPKG_SHLIBDEPS AND NOT GRIDKILN_INSTALL_LIBRARIES)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Batch runner for heat simulations and image filter chains")
set(CPACK_PACKAGE_DESCRIPTION "Runs YAML job files on a GPU or without one, and resumes after any interruption.")
set(CPACK_PACKAGE_CONTACT "The gridkiln project" CACHE STRING "The maintainer field of a package")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)

# The headers, and the package that find_package(levee) reads.

include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/levee)

install(DIRECTORY include/levee TYPE INCLUDE)
install(EXPORT levee-local NAMESPACE levee:: DESTINATION ${package_dir})
if(NOT LEVEE_LOCAL_ONLY)
  install(EXPORT levee-node NAMESPACE levee:: DESTINATION ${package_dir})
endif()

write_basic_package_version_file(levee-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/levee-config.cmake cmake/LeveeLibraries.cmake
              ${PROJECT_BINARY_DIR}/levee-config-version.cmake
        DESTINATION ${package_dir})

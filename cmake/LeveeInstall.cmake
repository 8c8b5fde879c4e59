# The headers, the package that find_package(levee) reads, and the program's manual and completions.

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

if(NOT LEVEE_LOCAL_ONLY)
  set(data_dir ${CMAKE_INSTALL_DATAROOTDIR})
  install(FILES packaging/levee.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES packaging/completion/levee.bash RENAME levee
          DESTINATION ${data_dir}/bash-completion/completions)
  install(FILES packaging/completion/levee.zsh RENAME _levee
          DESTINATION ${data_dir}/zsh/site-functions)
  install(FILES packaging/completion/levee.fish DESTINATION ${data_dir}/fish/vendor_completions.d)
endif()

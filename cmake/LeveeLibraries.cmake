# The libraries that levee::levee links.

set(levee_client_modules libpq>=14 libmariadb>=3.2)

# levee_find_libraries(VARIABLE [PACKAGE...]) looks for those and any others, and lists the missing.
macro(levee_find_libraries missing)
  set(${missing} "")
  foreach(_levee_package CURL fmt PkgConfig SQLite3 tomlplusplus ${ARGN})
    find_package(${_levee_package} QUIET)
    if(NOT ${_levee_package}_FOUND)
      list(APPEND ${missing} ${_levee_package})
    endif()
  endforeach()
  if(PkgConfig_FOUND)
    pkg_check_modules(levee_clients QUIET IMPORTED_TARGET ${levee_client_modules})
  endif()
  if(NOT levee_clients_FOUND)
    list(APPEND ${missing} ${levee_client_modules})
  endif()
endmacro()

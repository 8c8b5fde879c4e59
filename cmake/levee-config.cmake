# find_package(levee) gives levee::local, and levee::levee if the libraries that it needs are there.
# With COMPONENTS levee, their lack is an error that names them.

include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/levee-local.cmake)

include(${CMAKE_CURRENT_LIST_DIR}/LeveeLibraries.cmake)
levee_find_libraries(_levee_missing)
if(NOT EXISTS ${CMAKE_CURRENT_LIST_DIR}/levee-node.cmake)
  list(APPEND _levee_missing "a Levee built without LEVEE_LOCAL_ONLY")
endif()

if(NOT _levee_missing)
  include(${CMAKE_CURRENT_LIST_DIR}/levee-node.cmake)
elseif(levee_FIND_REQUIRED_levee)
  set(levee_FOUND FALSE)
  set(levee_NOT_FOUND_MESSAGE "levee::levee needs: ${_levee_missing}")
endif()

# How every target of this project is compiled.

function(levee_compile_options target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PRIVATE ${levee_SOURCE_DIR}/src)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${levee_SOURCE_DIR}/include>
                                              $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wshadow -Wconversion)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # g++ 12 reports overlapping copies inside std::string that cannot happen (GCC bug 105651).
    target_compile_options(${target} PRIVATE -Wno-restrict)
  else()
    # clang's -Wconversion includes this and g++'s does not.
    target_compile_options(${target} PRIVATE -Wno-sign-conversion)
  endif()
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF
                                             COMPILE_WARNING_AS_ERROR ${LEVEE_WERROR})
  # As one unit, a target reads the large headers once, and its hot paths are inlined across files
  # whatever flags the app links with. Editors' tools prefer -DCMAKE_UNITY_BUILD=OFF.
  if(NOT DEFINED CMAKE_UNITY_BUILD)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  endif()
endfunction()

# levee_library(NAME SOURCES ... [LINKS ...] [INSTALL]) makes the static library levee::NAME.
function(levee_library name)
  cmake_parse_arguments(ARG "INSTALL" "" "SOURCES;LINKS" ${ARGN})
  add_library(levee_${name} STATIC ${ARG_SOURCES})
  add_library(levee::${name} ALIAS levee_${name})
  levee_compile_options(levee_${name})
  target_link_libraries(levee_${name} PUBLIC ${ARG_LINKS})
  # Position-independent code is otherwise never inlined.
  target_compile_options(levee_${name} PRIVATE -fno-semantic-interposition)
  set_target_properties(levee_${name} PROPERTIES EXPORT_NAME ${name} POSITION_INDEPENDENT_CODE ON)
  if(NOT levee_IS_TOP_LEVEL)
    # A project that uses only levee::local compiles only that.
    set_target_properties(levee_${name} PROPERTIES EXCLUDE_FROM_ALL ON)
  elseif(ARG_INSTALL AND name STREQUAL "local")
    install(TARGETS levee_local EXPORT levee-local)
  elseif(ARG_INSTALL)
    install(TARGETS levee_${name} EXPORT levee-node)
  endif()
endfunction()

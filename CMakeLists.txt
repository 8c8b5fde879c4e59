cmake_minimum_required(VERSION 3.22)
project(levee VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "A multi-level cache that keeps read load off a database")

include(GNUInstallDirs)

option(LEVEE_LOCAL_ONLY "Build levee::local alone, which needs no network or database library" OFF)
option(LEVEE_BUILD_TESTS "Build the tests and examples" OFF)
option(LEVEE_BUILD_BENCHMARKS "Build the benchmarks" OFF)
option(LEVEE_WERROR "Treat compiler warnings as errors" OFF)
option(LEVEE_FUZZ "Link the fuzz targets with libFuzzer, which needs clang" OFF)
set(LEVEE_SANITIZE "" CACHE STRING "Sanitizers for everything, such as address,undefined or thread")

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()

if(LEVEE_SANITIZE)
  add_compile_options(-fsanitize=${LEVEE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${LEVEE_SANITIZE})
  add_compile_definitions(LEVEE_SANITIZED)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # Instrumented, <regex> draws the first and Asio's fences the second.
    add_compile_options(-Wno-maybe-uninitialized -Wno-tsan)
  endif()
endif()

if(LEVEE_FUZZ)
  # Enough to guide a fuzzer, and cheap enough for the tests to share the build.
  add_compile_options(-fsanitize-coverage=inline-8bit-counters,pc-table)
endif()

include(cmake/LeveeLibraries.cmake)
include(cmake/LeveeTargets.cmake)
find_package(Threads REQUIRED)
add_subdirectory(src/local)

# Inside another project, the lack of Node's libraries is no obstacle to using levee::local.
if(NOT PROJECT_IS_TOP_LEVEL)
  levee_find_libraries(missing Boost nlohmann_json)
  if(missing)
    message(STATUS "Levee: there is levee::local but no levee::levee, which needs: ${missing}")
    set(LEVEE_LOCAL_ONLY ON)
  endif()
endif()

if(NOT LEVEE_LOCAL_ONLY)
  find_package(fmt REQUIRED)
  foreach(folder key net resp redis shared coherence hot log source follow config engine admin)
    add_subdirectory(src/${folder})
  endforeach()
endif()

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/LeveeInstall.cmake)
endif()

if(PROJECT_IS_TOP_LEVEL AND NOT LEVEE_LOCAL_ONLY)
  foreach(folder relay server cli)
    add_subdirectory(src/${folder})
  endforeach()
  if(LEVEE_BUILD_TESTS)
    enable_testing()
    add_subdirectory(examples)
    add_subdirectory(tests)
  endif()
  if(LEVEE_BUILD_BENCHMARKS)
    add_subdirectory(bench)
  endif()
endif()

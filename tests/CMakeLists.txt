find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

# levee_test(NAME SOURCES ... LINKS ... [CONCURRENT]) makes the program NAME_test. The target
# concurrent_tests and the label concurrent gather those that ThreadSanitizer runs. With
# UNDISCOVERED, the caller adds its tests. OPTIMIZED is for those that take longer to run than to
# compile.
add_custom_target(concurrent_tests)
function(levee_test name)
  cmake_parse_arguments(ARG "CONCURRENT;OPTIMIZED;UNDISCOVERED" "" "SOURCES;LINKS" ${ARGN})
  add_executable(${name}_test ${ARG_SOURCES})
  levee_compile_options(${name}_test)
  target_compile_options(${name}_test PRIVATE $<IF:$<BOOL:${ARG_OPTIMIZED}>,-O1,-O0>)
  target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name}_test PRIVATE ${ARG_LINKS} GTest::gmock_main rapidcheck)
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  set(label sequential)
  if(ARG_CONCURRENT)
    set(label concurrent)
    add_dependencies(concurrent_tests ${name}_test)
  endif()
  if(ARG_UNDISCOVERED)
    return()
  endif()
  gtest_discover_tests(${name}_test DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
                       PROPERTIES LABELS ${label} TIMEOUT 300 ENVIRONMENT RC_PARAMS=seed=1)
endfunction()

foreach(folder local key source follow config engine protection hot resp redis shared coherence group server admin
               cli clients databases soak package fuzz)
  add_subdirectory(${folder})
endforeach()

# These drive the built program from Python, which scripts/test sets up.
if(NOT LEVEE_SANITIZE)
  foreach(name dashboard packaging)
    add_test(NAME Program.${name}
             COMMAND ${PROJECT_SOURCE_DIR}/build/clients/bin/python -B
                     ${CMAKE_CURRENT_SOURCE_DIR}/${name}/test_${name}.py $<TARGET_FILE:levee_program>)
  endforeach()
  set_tests_properties(Program.dashboard PROPERTIES TIMEOUT 300 COST 500)
endif()

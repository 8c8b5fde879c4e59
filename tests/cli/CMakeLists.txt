levee_test(cli
  SOURCES check_test.cpp every_row_test.cpp init_test.cpp protecting_test.cpp remote_test.cpp
          serve_test.cpp simulate_test.cpp usage_test.cpp
  LINKS levee::source)
target_compile_definitions(cli_test PRIVATE LEVEE_PROGRAM="$<TARGET_FILE:levee_program>"
                                            LEVEE_VERSION="${PROJECT_VERSION}")
add_dependencies(cli_test levee_program)

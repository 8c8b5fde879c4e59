levee_test(group CONCURRENT
  SOURCES hot_keys_test.cpp invalidating_test.cpp processes_test.cpp protecting_test.cpp sharing_test.cpp
  LINKS levee::levee levee::resp)
target_compile_definitions(group_test PRIVATE LEVEE_PROGRAM="$<TARGET_FILE:levee_program>")
add_dependencies(group_test levee_program)

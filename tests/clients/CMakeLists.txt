# The real program, seen from outside.
levee_test(clients SOURCES clients_test.cpp memory_test.cpp LINKS levee::source levee::resp levee::net)
add_dependencies(clients_test levee_program)
target_compile_definitions(clients_test PRIVATE
  LEVEE_PROGRAM="$<TARGET_FILE:levee_program>"
  LEVEE_CLIENT_PYTHON="${PROJECT_SOURCE_DIR}/build/clients/bin/python"  # scripts/test makes it
  LEVEE_CLIENT_SCRIPTS="${CMAKE_CURRENT_SOURCE_DIR}")

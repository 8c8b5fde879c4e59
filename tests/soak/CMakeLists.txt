levee_test(soak CONCURRENT SOURCES soak_test.cpp LINKS levee::source levee::resp levee::net)
target_compile_definitions(soak_test PRIVATE LEVEE_PROGRAM="$<TARGET_FILE:levee_program>")
add_dependencies(soak_test levee_program)

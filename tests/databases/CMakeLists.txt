# One run for each kind of server, since its tests share one.
levee_test(databases CONCURRENT UNDISCOVERED
  SOURCES batches_test.cpp chinook_test.cpp connecting_test.cpp dependencies_test.cpp
          faults_test.cpp following_test.cpp keys_test.cpp mysql_test.cpp postgres_test.cpp
          random_test.cpp replicas_test.cpp scanning_test.cpp set_up_test.cpp values_test.cpp
  LINKS levee::levee)
target_compile_definitions(databases_test PRIVATE LEVEE_PROGRAM="$<TARGET_FILE:levee_program>")
add_dependencies(databases_test levee_program)

foreach(server postgres mariadb)
  add_test(NAME Databases.${server} COMMAND databases_test --gtest_brief=1)
  set_tests_properties(Databases.${server} PROPERTIES
                       ENVIRONMENT LEVEE_TEST_SERVER=${server} LABELS concurrent TIMEOUT 900 COST 1000)
endforeach()

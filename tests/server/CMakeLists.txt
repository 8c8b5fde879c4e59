levee_test(server CONCURRENT
  SOURCES commands_test.cpp connections_test.cpp pipeline_test.cpp passing/asides_test.cpp
          passing/cluster_test.cpp passing/sessions_test.cpp passing/copies_test.cpp
          passing/differential_test.cpp
  LINKS levee::server)

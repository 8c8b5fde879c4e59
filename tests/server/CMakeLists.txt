levee_test(server CONCURRENT
  SOURCES commands_test.cpp connections_test.cpp pipeline_test.cpp
  LINKS levee::server)

find_package(Boost 1.74 CONFIG REQUIRED)

# The protocol, with no I/O.
levee_library(session
  SOURCES cache_commands.cpp client_commands.cpp command.cpp explaining.cpp guard_commands.cpp
          hot_commands.cpp info.cpp invalidating.cpp read_reply.cpp replies.cpp rights.cpp session.cpp
          passing/cluster_commands.cpp passing/connecting.cpp passing/keyed.cpp passing/passage.cpp
          passing/reading.cpp passing/spreading.cpp passing/subscriptions.cpp
  LINKS levee::engine levee::relay levee::resp)
target_compile_definitions(levee_session PRIVATE LEVEE_VERSION="${PROJECT_VERSION}")

levee_library(server SOURCES connection.cpp loop.cpp server.cpp LINKS levee::session levee::config)
target_link_libraries(levee_server PRIVATE Boost::headers)

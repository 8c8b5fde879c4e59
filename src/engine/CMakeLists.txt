levee_library(engine INSTALL
  SOURCES engine.cpp follower.cpp keyspace.cpp node.cpp row_fetcher.cpp source.cpp timers.cpp
          validate.cpp
  LINKS levee::local levee::key levee::source levee::follow fmt::fmt)

# The whole library. Reading a file is the only part of Node that sits above the configuration.
levee_library(levee INSTALL SOURCES ../config/node_from_file.cpp LINKS levee::engine levee::config)

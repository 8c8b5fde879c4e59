levee_library(engine INSTALL
  SOURCES dependent.cpp engine.cpp follower.cpp keyspace.cpp links.cpp node.cpp row_fetcher.cpp
          set_up.cpp source.cpp spelling.cpp timers.cpp validate.cpp
  LINKS levee::local levee::key levee::source levee::follow fmt::fmt)

# The whole library. Reading a file is the only part of Node that sits above the configuration.
levee_library(levee INSTALL SOURCES ../config/node_from_file.cpp LINKS levee::engine levee::config)

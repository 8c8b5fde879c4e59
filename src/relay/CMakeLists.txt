find_package(Boost 1.74 CONFIG REQUIRED)

levee_library(relay
  SOURCES asides.cpp channel.cpp commands.cpp copies.cpp network.cpp purger.cpp site.cpp upstream.cpp
  LINKS levee::engine levee::redis levee::resp)
target_link_libraries(levee_relay PRIVATE Boost::headers)

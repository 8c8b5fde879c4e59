levee_library(follow SOURCES feed.cpp sqlite_feed.cpp LINKS levee::source INSTALL)

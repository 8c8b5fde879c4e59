levee_test(follow CONCURRENT
  SOURCES backlog_test.cpp damper_test.cpp sqlite_feed_test.cpp
  LINKS levee::follow)

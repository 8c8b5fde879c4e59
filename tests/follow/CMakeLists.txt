levee_test(follow SOURCES sqlite_feed_test.cpp LINKS levee::follow CONCURRENT)

levee_test(hot CONCURRENT SOURCES counting_test.cpp detector_test.cpp LINKS levee::levee)

levee_test(resp SOURCES resp_test.cpp LINKS levee::resp)

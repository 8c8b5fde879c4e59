levee_test(resp SOURCES frames_test.cpp  reply_parser_test.cpp resp_test.cpp LINKS levee::resp)

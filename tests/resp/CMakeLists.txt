levee_test(resp SOURCES reply_parser_test.cpp resp_test.cpp LINKS levee::resp)

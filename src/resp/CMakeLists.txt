levee_library(resp SOURCES buffer.cpp reply_parser.cpp request_parser.cpp LINKS fmt::fmt INSTALL)

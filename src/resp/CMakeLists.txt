levee_library(resp SOURCES buffer.cpp frames.cpp reply_parser.cpp request_parser.cpp LINKS fmt::fmt INSTALL)

levee_library(resp SOURCES buffer.cpp request_parser.cpp LINKS fmt::fmt)

levee_library(net SOURCES address.cpp INSTALL)

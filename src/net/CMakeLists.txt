levee_library(net SOURCES address.cpp cores.cpp INSTALL)

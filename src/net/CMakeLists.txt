levee_library(net SOURCES address.cpp cores.cpp url.cpp LINKS fmt::fmt INSTALL)

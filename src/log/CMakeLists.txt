levee_library(log SOURCES format.cpp log.cpp LINKS levee::coherence levee::redis fmt::fmt INSTALL)

levee_library(key SOURCES pattern.cpp pattern_index.cpp INSTALL)

levee_library(key SOURCES pattern.cpp INSTALL)

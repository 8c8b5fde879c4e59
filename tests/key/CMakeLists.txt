levee_test(key SOURCES pattern_test.cpp LINKS levee::key)

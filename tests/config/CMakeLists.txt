levee_test(config SOURCES address_test.cpp config_test.cpp units_test.cpp LINKS levee::config)

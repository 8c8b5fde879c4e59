find_package(nlohmann_json REQUIRED)

levee_test(admin CONCURRENT
  SOURCES api_test.cpp audit_test.cpp gate_test.cpp group_test.cpp reload_test.cpp users_test.cpp
  LINKS levee::levee levee::server nlohmann_json::nlohmann_json)

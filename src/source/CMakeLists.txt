find_package(SQLite3 3.37 REQUIRED)
find_package(nlohmann_json REQUIRED)

levee_library(source
  SOURCES database.cpp row_json.cpp
          sqlite/advice.cpp sqlite/catalog.cpp sqlite/connection.cpp sqlite/database.cpp
          sqlite/lookup.cpp sqlite/plan.cpp sqlite/pool.cpp sqlite/reader.cpp
  LINKS levee::key SQLite::SQLite3 fmt::fmt Threads::Threads
  INSTALL)
target_link_libraries(levee_source PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

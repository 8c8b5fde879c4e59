find_package(CURL 7.68 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(SQLite3 3.37 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(levee_clients REQUIRED IMPORTED_TARGET ${levee_client_modules})

levee_library(source
  SOURCES database.cpp planning.cpp row_json.cpp table.cpp table_scan.cpp url.cpp
          http/address.cpp http/client.cpp http/service.cpp
          sql/batch.cpp sql/connection.cpp sql/database.cpp sql/plan.cpp sql/pool.cpp sql/query.cpp
          sql/reader.cpp sql/replicas.cpp sql/select.cpp sql/tokens.cpp sql/values.cpp sql/vendor.cpp
          sqlite/advice.cpp sqlite/catalog.cpp sqlite/connection.cpp sqlite/database.cpp
          sqlite/lookup.cpp sqlite/plan.cpp sqlite/pool.cpp sqlite/reader.cpp
          postgres/catalog.cpp postgres/connection.cpp postgres/horizon.cpp postgres/types.cpp
          postgres/vendor.cpp
          mysql/catalog.cpp mysql/connection.cpp mysql/statement.cpp mysql/vendor.cpp
  LINKS levee::key levee::net CURL::libcurl PkgConfig::levee_clients SQLite::SQLite3 fmt::fmt
        Threads::Threads
  INSTALL)
target_link_libraries(levee_source PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

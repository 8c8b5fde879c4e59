find_package(PkgConfig REQUIRED)
pkg_check_modules(levee_memcached REQUIRED IMPORTED_TARGET ${levee_memcached_module})

levee_library(shared INSTALL
  SOURCES batch.cpp redis_scripts.cpp redis_store.cpp store.cpp
          memcached/connection.cpp memcached/operations.cpp memcached/server.cpp memcached/store.cpp
  LINKS levee::redis PkgConfig::levee_memcached)
target_include_directories(levee_shared SYSTEM PRIVATE ${LEVEE_XXHASH_INCLUDE_DIR})

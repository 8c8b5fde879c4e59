levee_test(shared
  SOURCES contract_test.cpp memcached_test.cpp redis_store_test.cpp
  LINKS levee::shared
  CONCURRENT)

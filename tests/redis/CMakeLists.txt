levee_test(redis
  SOURCES advice_test.cpp client_test.cpp cluster_test.cpp connecting_test.cpp sentinel_test.cpp
  LINKS levee::redis
  CONCURRENT)

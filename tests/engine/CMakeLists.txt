levee_test(engine CONCURRENT
  SOURCES budget_test.cpp gathering_test.cpp http_test.cpp invalidation_test.cpp memory_test.cpp reading_test.cpp
          sqlite_test.cpp
  LINKS levee::levee)

levee_test(local OPTIMIZED CONCURRENT
  SOURCES basics_test.cpp bounds_test.cpp concurrency_test.cpp expiry_test.cpp handles_test.cpp
          loading_test.cpp model_test.cpp
  LINKS levee::local)

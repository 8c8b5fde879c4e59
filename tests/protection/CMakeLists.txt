levee_test(protection CONCURRENT
  SOURCES degrading_test.cpp filter_test.cpp limits_test.cpp lifetimes_test.cpp restart_test.cpp
          stand_ins_test.cpp warming_test.cpp
  LINKS levee::levee)

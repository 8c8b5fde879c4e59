levee_library(hot INSTALL SOURCES adder.cpp counter.cpp report.cpp rules.cpp top.cpp
  LINKS levee::local fmt::fmt)

find_path(LEVEE_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

levee_library(local INSTALL
  SOURCES clock.cpp flight.cpp hash.cpp heap.cpp history.cpp housekeeper.cpp key_edit.cpp loader.cpp
          local_core.cpp pages.cpp policy.cpp pools.cpp residents.cpp slabs.cpp space.cpp store.cpp
          sweeper.cpp table.cpp threads.cpp timer_wheel.cpp worker_pool.cpp writer.cpp
  LINKS Threads::Threads)
target_include_directories(levee_local SYSTEM PRIVATE ${LEVEE_XXHASH_INCLUDE_DIR})
# Two words stored apart and loaded as one vector stall until all earlier cache misses are over.
target_compile_options(levee_local PRIVATE -fno-tree-slp-vectorize)
if(LEVEE_SANITIZE)
  target_compile_options(levee_local PRIVATE -O1)  # every test spends its time here
endif()

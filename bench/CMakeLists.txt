function(levee_add_benchmark name)
  add_executable(${name} ${ARGN})
  levee_compile_options(${name})
  target_include_directories(${name} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bench)
endfunction()

levee_add_benchmark(levee_bench_local local/levee.cpp)
target_link_libraries(levee_bench_local PRIVATE levee::local Threads::Threads)

levee_add_benchmark(levee_bench_memory local/levee_memory.cpp)
target_link_libraries(levee_bench_memory PRIVATE levee::local)

levee_add_benchmark(levee_bench_load server/load.cpp)

levee_add_benchmark(levee_bench_node node/node.cpp)
target_link_libraries(levee_bench_node PRIVATE levee::levee)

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

levee_add_benchmark(levee_bench_databases databases/cold_reads.cpp databases/database.cpp
                    databases/following.cpp databases/main.cpp databases/point_query.cpp
                    databases/served.cpp)
target_include_directories(levee_bench_databases PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(levee_bench_databases PRIVATE levee::levee)
target_compile_definitions(levee_bench_databases PRIVATE LEVEE_PROGRAM="$<TARGET_FILE:levee_program>")
add_dependencies(levee_bench_databases levee_program)

levee_add_benchmark(levee_bench_group group/main.cpp)
target_include_directories(levee_bench_group PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(levee_bench_group PRIVATE levee::levee levee::resp fmt::fmt)
target_compile_definitions(levee_bench_group PRIVATE LEVEE_PROGRAM="$<TARGET_FILE:levee_program>")
add_dependencies(levee_bench_group levee_program)

levee_add_benchmark(levee_bench_drills drills/at_scale.cpp drills/cache_aside.cpp drills/drill.cpp
                    drills/failures.cpp drills/levee_node.cpp drills/main.cpp drills/plot.cpp)
target_include_directories(levee_bench_drills PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(levee_bench_drills PRIVATE levee::levee levee::resp fmt::fmt)
target_compile_definitions(levee_bench_drills PRIVATE LEVEE_PROGRAM="$<TARGET_FILE:levee_program>")
add_dependencies(levee_bench_drills levee_program)

levee_add_benchmark(levee_bench_hot hot/main.cpp)
target_include_directories(levee_bench_hot PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(levee_bench_hot PRIVATE levee::levee levee::resp fmt::fmt)

find_package(CLI11 REQUIRED)
find_package(spdlog REQUIRED)

add_executable(levee_program
  check.cpp init.cpp main.cpp node.cpp secrets.cpp serve.cpp service.cpp simulate.cpp trace.cpp
  demo/client.cpp demo/demo.cpp demo/shop.cpp demo/traffic.cpp)
levee_compile_options(levee_program)
target_compile_definitions(levee_program PRIVATE LEVEE_VERSION="${PROJECT_VERSION}")
target_link_libraries(levee_program PRIVATE levee::config levee::levee levee::server levee::source
                                            CLI11::CLI11 spdlog::spdlog)
set_target_properties(levee_program PROPERTIES OUTPUT_NAME levee)
install(TARGETS levee_program)

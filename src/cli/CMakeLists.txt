find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(spdlog REQUIRED)

add_executable(levee_program
  admin_port.cpp check.cpp key_lines.cpp logging.cpp main.cpp node.cpp serve.cpp service.cpp
  simulate.cpp trace.cpp
  remote/changing.cpp remote/looking.cpp remote/remote.cpp remote/tables.cpp remote/usage.cpp
  init/cache_writer.cpp init/init.cpp init/secrets.cpp init/toml.cpp
  demo/client.cpp demo/demo.cpp demo/shop.cpp demo/traffic.cpp)
levee_compile_options(levee_program)
target_compile_definitions(levee_program PRIVATE LEVEE_VERSION="${PROJECT_VERSION}")
target_link_libraries(levee_program PRIVATE levee::config levee::levee levee::server levee::source
                                            CLI11::CLI11 nlohmann_json::nlohmann_json spdlog::spdlog)
set_target_properties(levee_program PROPERTIES OUTPUT_NAME levee)
install(TARGETS levee_program)

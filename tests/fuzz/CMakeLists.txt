find_package(nlohmann_json REQUIRED)

# Without LEVEE_FUZZ the targets are only compiled, so that they cannot rot.
function(levee_fuzzer name)
  if(LEVEE_FUZZ)
    add_executable(${name}_fuzz ${name}_fuzz.cpp)
    target_link_options(${name}_fuzz PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${name}_fuzz OBJECT ${name}_fuzz.cpp)
  endif()
  levee_compile_options(${name}_fuzz)
  target_include_directories(${name}_fuzz PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name}_fuzz PRIVATE ${ARGN})
endfunction()

levee_fuzzer(admin levee::admin nlohmann_json::nlohmann_json)
levee_fuzzer(binlog levee::follow)
levee_fuzzer(coherence levee::hot levee::log levee::resp)
levee_fuzzer(config levee::config)
levee_fuzzer(key_pattern levee::key)
levee_fuzzer(pgoutput levee::follow)
levee_fuzzer(reply levee::resp)
levee_fuzzer(resp levee::resp)
levee_fuzzer(source_text levee::source)

# Two files, to spare building the whole engine with sanitizers.

target_sources(coherence_fuzz PRIVATE ${PROJECT_SOURCE_DIR}/src/engine/tag_rules.cpp
                                      ${PROJECT_SOURCE_DIR}/src/engine/upkeep/state_file.cpp)
target_link_libraries(coherence_fuzz PRIVATE nlohmann_json::nlohmann_json fmt::fmt)

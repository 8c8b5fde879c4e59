find_package(Boost 1.74 CONFIG REQUIRED)
find_package(nlohmann_json REQUIRED)

file(GLOB page CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/web/*)
list(FILTER page INCLUDE REGEX "\\.(html|css|js|svg)$")
list(FILTER page EXCLUDE REGEX "/types\\.js$")  # only the type checker reads it
# At configure time, so that tools which only read the sources find it too.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})
set(entries "")
foreach(file IN LISTS page)
  file(READ ${file} text)
  get_filename_component(name ${file} NAME)
  string(APPEND entries "      PageFile{\"${name}\", R\"levee(${text})levee\"},\n")
endforeach()
configure_file(page.cpp.in page.cpp @ONLY)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/page.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

levee_library(admin INSTALL
  SOURCES actions.cpp api.cpp fields.cpp gate.cpp listener.cpp metrics.cpp overview.cpp peers.cpp
          service.cpp status.cpp timeline.cpp ${CMAKE_CURRENT_BINARY_DIR}/page.cpp
  LINKS levee::engine levee::config)
target_link_libraries(levee_admin PRIVATE $<BUILD_INTERFACE:Boost::headers>
                                          $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
target_compile_definitions(levee_admin PRIVATE LEVEE_VERSION="${PROJECT_VERSION}")
# Nothing here is on the way of a read.
target_compile_options(levee_admin PRIVATE $<$<CONFIG:Release>:-O1>)

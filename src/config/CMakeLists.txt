find_package(tomlplusplus REQUIRED)

levee_library(config
  SOURCES config.cpp dependencies.cpp document.cpp environment.cpp units.cpp upkeep.cpp value.cpp
  LINKS levee::net fmt::fmt
  INSTALL)
target_link_libraries(levee_config PRIVATE tomlplusplus::tomlplusplus)

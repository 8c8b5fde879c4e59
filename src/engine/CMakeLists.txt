find_package(nlohmann_json REQUIRED)

levee_library(engine INSTALL
  SOURCES alerts.cpp dependent.cpp engine.cpp filler.cpp fingerprint.cpp follower.cpp keyspace.cpp
          links.cpp local_tier.cpp node.cpp node_loader.cpp reload.cpp row_fetcher.cpp set_up.cpp
          source.cpp
          spelling.cpp tag_rules.cpp tags.cpp timers.cpp ttl_by.cpp validate.cpp
          group/advice.cpp group/courier.cpp group/group.cpp group/shared_tier.cpp
          group/writing.cpp
          guards/degrade.cpp guards/dispatcher.cpp guards/guards.cpp guards/stand_ins.cpp
          guards/warden.cpp
          hot/census.cpp hot/detector.cpp hot/exchange.cpp hot/hot_cache.cpp hot/hot_keys.cpp
          hot/pinner.cpp
          insight/auditor.cpp insight/explain.cpp insight/key_texts.cpp insight/node_state.cpp
          insight/vitals.cpp
          upkeep/filter.cpp upkeep/key_lister.cpp upkeep/saver.cpp upkeep/state_dir.cpp
          upkeep/state_file.cpp upkeep/warmer.cpp
  LINKS levee::local levee::key levee::source levee::follow levee::hot levee::log levee::shared
        fmt::fmt)
target_link_libraries(levee_engine PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

target_compile_definitions(levee_engine PRIVATE LEVEE_VERSION="${PROJECT_VERSION}")

# The whole library. Reading a file is the only part of Node that sits above the configuration.
levee_library(levee INSTALL SOURCES ../config/node_from_file.cpp LINKS levee::admin)

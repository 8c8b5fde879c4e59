#pragma once

#include <filesystem>
#include <memory>

#include "config/config.hpp"
#include "engine/engine.hpp"

namespace levee::cli {

/// A configuration file and the engine that it describes.
struct ConfiguredNode {
  enum class Joins : bool { no, yes };

  /// Throws OptionError naming the file and the line.
  explicit ConfiguredNode(const std::filesystem::path& file,
                          void (*on_status)(const SourceStatus&) = nullptr,
                          Joins joins = Joins::yes);

  config::Config config;
  std::unique_ptr<engine::Engine> engine;
};

}  // namespace levee::cli

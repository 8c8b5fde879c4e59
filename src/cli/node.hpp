#pragma once

#include <filesystem>
#include <memory>

#include "config/config.hpp"
#include "engine/engine.hpp"

namespace levee::cli {

/// Throws OptionError naming the file and the line.
config::Config load_to_serve(const std::filesystem::path& file);

/// A configuration file and the engine that it describes.
struct ConfiguredNode {
  /// A node that does not serve joins no group, and logs nothing.
  enum class Purpose : bool { check, serve };

  /// Throws OptionError naming the file and the line.
  explicit ConfiguredNode(const std::filesystem::path& file, Purpose purpose = Purpose::serve);

  config::Config config;
  std::unique_ptr<engine::Engine> engine;
};

}  // namespace levee::cli

#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <levee/error.hpp>
#include <levee/options.hpp>

#include "config/server.hpp"

namespace levee::config {

class Config {
 public:
  /// A client of the admin port reads only how to reach that, and so needs no other secret.
  enum class Part : bool { all, admin };

  /// Reads the text of `file`. Throws OptionError naming the file, the line and the cause.
  static Config parse(std::string_view text, const std::filesystem::path& file,
                      Part part = Part::all);

  ServerOptions server;
  NodeOptions node;

  /// Throws OptionError if a cache with no source has no Redis, or a setting that needs a source.
  void check_aside_caches() const;

  /// Throws OptionError naming a setting that differs from `running`'s and cannot change in a
  /// reload.
  void check_reloadable(const Config& running) const;

  /// `error` again, its message now starting with the file and line of the setting that it names.
  [[nodiscard]] OptionError locate(const OptionError& error) const;

 private:
  void check_access() const;

  std::filesystem::path file_;
  std::map<std::vector<std::string>, std::size_t> lines_;
};

/// Reads a levee.toml. Throws OptionError naming the file, the line and the cause.
Config load(const std::filesystem::path& file, Config::Part part = Config::Part::all);

}  // namespace levee::config

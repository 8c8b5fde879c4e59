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

#include "net/address.hpp"

namespace levee::config {

/// The `[server]` table, less what belongs to the node.
struct ServerOptions {
  net::Address listen{.host = "127.0.0.1", .port = 6380};
  /// Required unless `listen` is local.
  std::optional<std::string> password{};
  /// By default, the cores that the process may use.
  std::optional<std::size_t> threads{};
  std::size_t max_connections = 10'000;
};

class Config {
 public:
  /// Reads the text of `file`. Throws OptionError naming the file, the line and the cause.
  static Config parse(std::string_view text, const std::filesystem::path& file);

  ServerOptions server;
  NodeOptions node;

  /// Throws OptionError if a cache with no source has no Redis, or a setting that needs a source.
  void check_aside_caches() const;

  /// `error` again, its message now starting with the file and line of the setting that it names.
  [[nodiscard]] OptionError locate(const OptionError& error) const;

 private:
  std::filesystem::path file_;
  std::map<std::vector<std::string>, std::size_t> lines_;
};

/// Reads a levee.toml. Throws OptionError naming the file, the line and the cause.
Config load(const std::filesystem::path& file);

}  // namespace levee::config

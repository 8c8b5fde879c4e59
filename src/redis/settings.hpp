#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <levee/options.hpp>

#include "redis/client.hpp"

namespace levee::redis {

struct Endpoint {
  /// Nothing unless a server could be there.
  static std::optional<Endpoint> from(std::string_view host, std::int64_t port);
  static std::optional<Endpoint> from(std::string_view host, std::string_view port);

  [[nodiscard]] std::string to_string() const;
  bool operator==(const Endpoint&) const = default;

  std::string host;
  std::uint16_t port = 0;
};

struct Credentials {
  std::string user;
  std::string password;
};

/// What a URL and the options ask of a client.
struct Settings {
  /// Throws OptionError naming `setting`, and quotes nothing of the URL.
  Settings(const std::string& url, const SharedOptions& options, const char* setting);

  std::string setting_name;
  Duration timeout;
  bool reads_replicas;
  std::string ca_file;

  Mode mode = Mode::standalone;
  /// The server, the sentinels, or some of the cluster.
  std::vector<Endpoint> seeds;
  /// What the sentinels call the primary.
  std::string group;
  unsigned database = 0;
  Credentials credentials;
  Credentials sentinel_credentials;
  bool uses_tls = false;
  std::string certificate_file;
  std::string key_file;
};

}  // namespace levee::redis

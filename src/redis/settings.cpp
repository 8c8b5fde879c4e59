#include "redis/settings.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>
#include <levee/error.hpp>

#include "net/url.hpp"
#include "text/numbers.hpp"

namespace levee::redis {

std::optional<Endpoint> Endpoint::from(std::string_view host, std::int64_t port) {
  // A cluster says "?" for a node that has announced no name.
  if (host.empty() || host == "?" || port < 1 || port > UINT16_MAX) return std::nullopt;
  return Endpoint{std::string(host), static_cast<std::uint16_t>(port)};
}

std::optional<Endpoint> Endpoint::from(std::string_view host, std::string_view port) {
  return from(host, text::read_number<std::int64_t>(port).value_or(0));
}

std::string Endpoint::to_string() const {
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port)
                                             : fmt::format("[{}]:{}", host, port);
}

Settings::Settings(const std::string& url, const SharedOptions& options, const char* setting)
    : setting_name(setting),
      timeout(std::min(options.timeout, Duration(detail::never))),
      reads_replicas(options.read_from == ReadFrom::replicas),
      ca_file(options.ca_file) {
  const auto require = [&](bool condition, const char* complaint) {
    if (!condition) throw OptionError(fmt::format("{} {}", setting, complaint), {setting});
  };

  std::string scheme = net::scheme_of(url);
  uses_tls = scheme.starts_with("rediss");
  if (uses_tls) scheme.erase(5, 1);
  if (scheme == "redis+sentinel") mode = Mode::sentinel;
  if (scheme == "redis+cluster") mode = Mode::cluster;
  require(mode != Mode::standalone || scheme == "redis",
          "must begin with redis://, redis+sentinel:// or redis+cluster://, or with rediss in "
          "place of redis for TLS");

  net::ServerUrl parsed = net::ServerUrl::parse(url, setting);
  credentials = {parsed.user, parsed.password};
  const std::uint16_t usual_port = mode == Mode::sentinel ? 26379 : 6379;
  require(!parsed.hosts.empty(), "names no host");
  for (const auto& [name, port] : parsed.hosts) {
    require(!name.empty(), "has an empty host");
    seeds.push_back({name, port == 0 ? usual_port : port});
  }
  require(mode != Mode::standalone || seeds.size() == 1,
          "names several hosts, which needs redis+sentinel:// or redis+cluster://");

  std::string_view path = parsed.database;
  if (mode == Mode::sentinel) {
    group = path.substr(0, path.find('/'));
    require(!group.empty(), "lacks the primary's name; write redis+sentinel://HOST:PORT/NAME");
    path.remove_prefix(std::min(path.size(), group.size() + 1));
  }
  const auto number = text::read_number<unsigned>(path);
  require(path.empty() || number, "has a database that is not a number");
  database = number.value_or(0);
  require(mode != Mode::cluster || database == 0, "names a database, but a Cluster has only one");

  const auto take = [&](const char* name) {
    const auto parameter = parsed.parameters.extract(name);
    return parameter ? parameter.mapped() : std::string();
  };
  if (mode == Mode::sentinel) {
    sentinel_credentials = {take("sentinel_user"), take("sentinel_password")};
  }
  if (uses_tls) {
    certificate_file = take("cert");
    key_file = take("key");
    require(key_file.empty() || !certificate_file.empty(), "has a key but no cert");
  }
  require(parsed.parameters.empty(),
          "has an unknown parameter; there are cert and key for TLS, and sentinel_user and "
          "sentinel_password for Sentinel");
}

}  // namespace levee::redis

#include "config/config.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <ranges>
#include <stdexcept>
#include <system_error>
#include <utility>

#include <fmt/format.h>

#include "config/document.hpp"
#include "config/upkeep.hpp"
#include "config/value.hpp"
#include "net/url.hpp"
#include "text/names.hpp"

namespace levee::config {
namespace {

using Path = std::vector<std::string>;

template <class Options>
struct Setting {
  std::string_view name;
  void (*read)(Options&, const Value&);
};

constexpr auto server_settings = std::to_array<Setting<Config>>({
    {"listen", [](auto& c, const Value& v) { c.server.listen = v.address(); }},
    {"password", [](auto& c, const Value& v) { c.server.password = v.password(); }},
    {"threads", [](auto& c, const Value& v) { c.server.threads = v.count_from_one_to(1024); }},
    {"max_connections",
     [](auto& c, const Value& v) { c.server.max_connections = v.count_from_one_to(1'000'000); }},
    {"memory", [](auto& c, const Value& v) { c.node.memory = v.size(); }},
    {"state_dir", [](auto& c, const Value& v) { c.node.state_dir = v.path(); }},
    {"webhook", [](auto& c, const Value& v) { c.node.webhook = v.text(); }},
    {"admin",
     [](auto& c, const Value& v) {
       v.is_false() ? void(c.server.has_admin = false) : void(c.server.admin = v.address());
     }},
    {"admin_token", [](auto& c, const Value& v) { c.server.admin_token = v.password(); }},
    {"admin_hosts", [](auto& c, const Value& v) { c.server.admin_hosts = v.texts(); }},
    {"tls_cert", [](auto& c, const Value& v) { c.server.tls_cert = v.path(); }},
    {"tls_key", [](auto& c, const Value& v) { c.server.tls_key = v.path(); }},
    {"log_format", [](auto& c, const Value& v) { c.server.log_format = v.log_format(); }},
});

constexpr auto user_settings = std::to_array<Setting<User>>({
    {"password", [](auto& u, const Value& v) { u.password = v.password(); }},
    {"caches",
     [](auto& u, const Value& v) {
       std::ranges::move(v.texts(), std::inserter(u.caches, u.caches.end()));
     }},
    {"rights", [](auto& u, const Value& v) { u.rights = v.rights(); }},
});

constexpr auto shared_settings = std::to_array<Setting<SharedOptions>>({
    {"url", [](auto& s, const Value& v) { s.url = v.text(); }},
    {"namespace", [](auto& s, const Value& v) { s.name_space = v.text(); }},
    {"log", [](auto& s, const Value& v) { s.log = v.text(); }},
    {"read_from", [](auto& s, const Value& v) { s.read_from = v.read_from(); }},
    {"timeout", [](auto& s, const Value& v) { s.timeout = v.duration(); }},
    {"ca_file", [](auto& s, const Value& v) { s.ca_file = v.path(); }},
});

constexpr auto source_settings = std::to_array<Setting<SourceOptions>>({
    {"url", [](auto& s, const Value& v) { s.url = v.url(); }},
    {"follow", [](auto& s, const Value& v) { s.follow = v.boolean(); }},
    {"max_concurrency", [](auto& s, const Value& v) { s.max_concurrency = v.count(); }},
    {"max_queue", [](auto& s, const Value& v) { s.max_queue = v.count(); }},
    {"max_rate", [](auto& s, const Value& v) { s.max_rate = v.count(); }},
    {"max_concurrency_total", [](auto& s, const Value& v) { s.max_concurrency_total = v.count(); }},
    {"slow_call", [](auto& s, const Value& v) { s.slow_call = v.duration(); }},
    {"warning_below", [](auto& s, const Value& v) { s.warning_below = v.share(); }},
    {"error_below", [](auto& s, const Value& v) { s.error_below = v.share(); }},
    {"timeout", [](auto& s, const Value& v) { s.timeout = v.duration(); }},
    {"replicas", [](auto& s, const Value& v) { s.replicas = v.urls(); }},
    {"headers", [](auto& s, const Value& v) { s.headers = v.headers(); }},
    {"ca_file", [](auto& s, const Value& v) { s.ca_file = v.path(); }},
});

constexpr auto cache_settings = std::to_array<Setting<CacheOptions>>({
    {"key", [](auto& c, const Value& v) { c.key = v.text(); }},
    {"source", [](auto& c, const Value& v) { c.source = v.text(); }},
    {"table", [](auto& c, const Value& v) { c.table = v.text(); }},
    {"columns", [](auto& c, const Value& v) { c.columns = v.texts(); }},
    {"query", [](auto& c, const Value& v) { c.query = v.text(); }},
    {"rows", [](auto& c, const Value& v) { c.rows = v.rows(); }},
    {"ttl", [](auto& c, const Value& v) { c.ttl = v.duration(); }},
    {"absent_ttl", [](auto& c, const Value& v) { c.absent_ttl = v.duration(); }},
    {"jitter", [](auto& c, const Value& v) { c.jitter = v.share(); }},
    {"max_staleness", [](auto& c, const Value& v) { c.max_staleness = v.duration(); }},
    {"memory", [](auto& c, const Value& v) { c.memory = v.size(); }},
    {"depends_on", [](auto& c, const Value& v) { c.depends_on = v.dependencies(); }},
    {"path", [](auto& c, const Value& v) { c.path = v.text(); }},
    {"local_ttl", [](auto& c, const Value& v) { c.local_ttl = v.duration(); }},
    {"strict", [](auto& c, const Value& v) { c.strict = v.boolean(); }},
    {"tags", [](auto& c, const Value& v) { c.tags = v.texts(); }},
    {"version", [](auto& c, const Value& v) { c.version = v.label(); }},
    {"shared", [](auto& c, const Value& v) { c.shared = v.boolean(); }},
    {"bloom", [](auto& c, const Value& v) { c.bloom = v.boolean(); }},
    {"all_keys", [](auto& c, const Value& v) { c.all_keys = v.text(); }},
    {"refresh_after", [](auto& c, const Value& v) { c.refresh_after = v.duration(); }},
    {"refresh_every", [](auto& c, const Value& v) { c.refresh_every = v.duration(); }},
    {"idle_ttl", [](auto& c, const Value& v) { c.idle_ttl = v.duration(); }},
    {"ttl_by", [](auto& c, const Value& v) { c.ttl_by = read_ttl_by(v.node()); }},
    {"stale_if_error", [](auto& c, const Value& v) { c.stale_if_error = v.duration(); }},
    {"soft_timeout", [](auto& c, const Value& v) { c.soft_timeout = v.duration(); }},
    {"fallback", [](auto& c, const Value& v) { c.fallback = v.text(); }},
    {"priority", [](auto& c, const Value& v) { c.priority = v.priority(); }},
    {"warm", [](auto& c, const Value& v) { c.warm = read_warm(v.node()); }},
    {"warm_at", [](auto& c, const Value& v) { c.warm_at = read_moments(v.node()); }},
    {"warm_every", [](auto& c, const Value& v) { c.warm_every = v.duration(); }},
    {"warn_value_size", [](auto& c, const Value& v) { c.warn_value_size = v.size(); }},
    {"max_value_size", [](auto& c, const Value& v) { c.max_value_size = v.size(); }},
    {"audit_every", [](auto& c, const Value& v) { c.audit_every = v.duration(); }},
    {"shadow", [](auto& c, const Value& v) { c.shadow = v.boolean(); }},
});

constexpr auto hot_settings = std::to_array<Setting<HotRule>>({
    {"prefix", [](auto& h, const Value& v) { h.prefix = v.text(); }},
    {"key", [](auto& h, const Value& v) { h.key = v.text(); }},
    {"threshold", [](auto& h, const Value& v) { h.threshold = v.count(); }},
    {"window", [](auto& h, const Value& v) { h.window = v.duration(); }},
    {"hold", [](auto& h, const Value& v) { h.hold = v.duration(); }},
});

template <class Settings>
std::vector<std::string_view> names_of(const Settings& settings) {
  std::vector<std::string_view> names(settings.size());
  std::ranges::transform(settings, names.begin(), [](const auto& each) { return each.name; });
  return names;
}

/// The error for a name that is not among those `allowed` where it stands.
OptionError unknown(const Path& path, const std::vector<std::string_view>& allowed) {
  const std::array<std::pair<const char*, std::vector<std::string_view>>, 6> tables{{
      {"[server]", names_of(server_settings)},
      {"[source.NAME]", names_of(source_settings)},
      {"[cache.NAME]", names_of(cache_settings)},
      {"[shared]", names_of(shared_settings)},
      {"[[hot]]", names_of(hot_settings)},
      {"[user.NAME]", names_of(user_settings)},
  }};
  const std::string& name = path.back();
  for (const auto& [header, names] : tables) {
    if (std::ranges::count(names, name) > 0 && path != Path{"caches"}) {
      return OptionError(fmt::format("this setting belongs under {}", header), path);
    }
  }
  std::string hint = text::did_you_mean(name, allowed);
  for (const auto& [header, names] : tables) {
    if (!hint.empty()) break;
    hint = text::did_you_mean(name, names);
    if (!hint.empty()) hint += fmt::format(" That belongs under {}", header);
  }
  if (hint.empty()) hint = fmt::format("; here you can write {}", fmt::join(allowed, ", "));
  return OptionError("unknown setting" + hint, path);
}

/// Walks the document into a Config, noting the line of each setting.
class Walker {
 public:
  Walker(std::filesystem::path folder, std::map<Path, std::size_t>& lines)
      : folder_(std::move(folder)), lines_(lines) {}

  void read(const toml::table& document, Config& config) {
    for_each(document, {}, [&](const Path& path, const toml::node& node) {
      if (path[0] == "server") {
        read_settings(table_of(node, path, "[server]"), path, server_settings, config);
      } else if (path[0] == "shared") {
        read_settings(table_of(node, path, "[shared]"), path, shared_settings, config.node.shared);
        if (config.node.shared.url.empty())
          throw OptionError(
              R"(url is missing; write url = "redis://HOST:6379", or remove [shared])", path);
      } else if (path[0] == "source") {
        read_named(node, path, source_settings, config.node.sources);
      } else if (path[0] == "cache") {
        read_named(node, path, cache_settings, config.node.caches);
      } else if (path[0] == "hot") {
        read_rules(node, path, config.node.hot);
      } else if (path[0] == "user") {
        read_named(node, path, user_settings, config.server.users);
      } else {
        throw unknown(path, {"server", "shared", "source", "cache", "hot", "user"});
      }
    });
  }

 private:
  /// Visits in the order of the file, so that the first mistake is the one reported.
  template <class Visit>
  void for_each(const toml::table& table, const Path& parent, Visit visit) {
    std::multimap<std::size_t, std::pair<Path, const toml::node*>> by_line;
    for (const auto& [key, node] : table) {
      Path path = parent;
      path.emplace_back(key.str());
      lines_[path] = key.source().begin.line;
      by_line.emplace(key.source().begin.line, std::pair(std::move(path), &node));
    }
    for (const auto& [line, entry] : by_line) visit(entry.first, *entry.second);
  }

  /// Of the entries of one setting, whose names may have dots.
  void note_lines(const toml::table& table, const Path& setting, const std::string& prefix) {
    for (const auto& [key, node] : table) {
      Path path = setting;
      path.push_back(prefix + std::string(key.str()));
      lines_[path] = key.source().begin.line;
      if (node.is_table()) note_lines(*node.as_table(), setting, path.back() + '.');
    }
  }

  static const toml::table& table_of(const toml::node& node, const Path& path,
                                     std::string_view header) {
    if (const toml::table* table = node.as_table()) return *table;
    throw OptionError(fmt::format("expected a header like {}, with settings under it", header),
                      path);
  }

  template <class Settings, class Named>
  void read_named(const toml::node& group, const Path& kind, const Settings& settings,
                  Named& named) {
    const std::string header = fmt::format("[{}.NAME]", kind[0]);
    for_each(table_of(group, kind, header), kind, [&](const Path& path, const toml::node& node) {
      read_settings(table_of(node, path, header), path, settings, named[path.back()]);
    });
  }

  void read_rules(const toml::node& list, const Path& kind, std::vector<HotRule>& rules) {
    if (!list.is_array())
      throw OptionError("write [[hot]], with two brackets, above each rule", kind);
    for (const toml::node& node : *list.as_array()) {
      const Path path{kind[0], std::to_string(rules.size() + 1)};
      lines_[path] = node.source().begin.line;
      read_settings(table_of(node, path, "[[hot]]"), path, hot_settings, rules.emplace_back());
    }
  }

  template <class Settings, class Options>
  void read_settings(const toml::table& table, const Path& parent, const Settings& settings,
                     Options& options) {
    for_each(table, parent, [&](const Path& path, const toml::node& node) {
      const auto setting = std::ranges::find(settings, path.back(), &Setting<Options>::name);
      if (setting == settings.end()) throw unknown(path, names_of(settings));
      try {
        if (node.is_table()) note_lines(*node.as_table(), path, "");
        setting->read(options, Value(node, folder_));
      } catch (const OptionError& error) {
        throw OptionError(error.what(),
                          {parent[0], parent.back(), path.back(), error.setting().at(0)});
      } catch (const std::invalid_argument& error) {
        throw OptionError(error.what(), path);
      }
    });
  }

  std::filesystem::path folder_;
  std::map<Path, std::size_t>& lines_;
};

toml::table admin_part_of(const toml::table& document) {
  toml::table server;
  for (const char* name : {"admin", "admin_token", "password", "tls_cert"}) {
    if (const toml::node* const node = document["server"][name].node()) server.insert(name, *node);
  }
  if (server.contains("admin_token")) server.erase("password");
  return toml::table{{"server", std::move(server)}};
}

}  // namespace

Config Config::parse(std::string_view text, const std::filesystem::path& file, Part part) {
  toml::table document = parse_document(text, file);
  if (part == Part::admin) document = admin_part_of(document);
  Config config;
  config.file_ = file;
  try {
    Walker(file.parent_path(), config.lines_).read(document, config);
    if (part == Part::all) config.check_access();
  } catch (const OptionError& error) {
    throw config.locate(OptionError(
        fmt::format("{}: {}", fmt::join(error.setting(), "."), error.what()), error.setting()));
  }
  return config;
}

void Config::check_access() const {
  const auto require = [](bool holds, const Path& setting, const std::string& complaint) {
    if (!holds) throw OptionError(complaint, setting);
  };
  require(
      server.listen.is_local() || server.needs_login(), {"server", "listen"},
      R"(other machines can reach this address; add password = "${LEVEE_PASSWORD}" to [server])");
  const bool is_guarded = !server.admin || !server.token().empty();
  constexpr const char* add_token = R"(; add admin_token = "${LEVEE_TOKEN}" to [server])";
  require(is_guarded || server.admin->is_local(), {"server", "admin"},
          std::string("other machines can reach this address") + add_token);
  require(!server.has_admin || server.users.empty() || !server.token().empty(), {"user"},
          std::string("the admin port would let anyone do what users may not") + add_token +
              ", or admin = false");
  require(!server.admin || server.admin != server.listen ||
              (server.listen.port == 0 && !server.listen.is_unix()),
          {"server", "admin"}, "it is the same as listen");
  const std::string token = server.admin_token.value_or("");
  require(text::on_one_line(token) == token && !token.ends_with(' '), {"server", "admin_token"},
          "no request could bear it, as it has a line break or ends in a space");
  for (const auto& [name, user] : server.users) {
    require(name != "default", {"user", name}, "this user's password is the one under [server]");
    require(!user.password.empty(), {"user", name}, "password is missing");
    for (const std::string& cache : user.caches) {
      if (node.caches.contains(cache)) continue;
      throw OptionError(fmt::format("there is no cache '{}'{}", cache,
                                    text::did_you_mean(cache, std::views::keys(node.caches))),
                        {"user", name, "caches"});
    }
  }
}

void Config::check_reloadable(const Config& running) const {
  const ServerOptions& old = running.server;
  const std::array<std::pair<Path, bool>, 8> fixed{{
      {{"server", "listen"}, server.listen == old.listen},
      {{"server", "admin"},
       server.has_admin == old.has_admin && server.admin_address() == old.admin_address()},
      {{"server", "tls_cert"}, server.tls_cert.empty() == old.tls_cert.empty()},
      {{"server", "threads"}, server.threads == old.threads},
      {{"server", "log_format"}, server.log_format == old.log_format},
      {{"server", "memory"}, node.memory == running.node.memory},
      {{"server", "state_dir"}, node.state_dir == running.node.state_dir},
      {{"shared"}, node.shared == running.node.shared},
  }};
  for (const auto& [setting, is_same] : fixed) {
    if (!is_same)
      throw OptionError(fmt::format("{}: this change takes a restart", fmt::join(setting, ".")),
                        setting);
  }
}

void Config::check_aside_caches() const {
  constexpr auto usable =
      std::to_array<std::string_view>({"key", "jitter", "max_staleness", "depends_on"});
  for (const auto& [path, line] : lines_) {
    if (path.size() < 2 || path[0] != "cache" || !has_no_source(node.caches.at(path[1]))) continue;
    if (!net::is_redis(node.shared.url))
      throw OptionError(fmt::format("cache '{}': source is missing: name the source to read from, "
                                    "or add a [shared] Redis for the app to fill",
                                    path[1]),
                        path);
    if (path.size() > 2 && std::ranges::count(usable, path[2]) == 0)
      throw OptionError(fmt::format("cache '{}': {} needs a source; a cache with none takes {}",
                                    path[1], path[2], fmt::join(usable, ", ")),
                        path);
  }
}

OptionError Config::locate(const OptionError& error) const {
  // A setting that was left out is placed at the header of its table.
  Path path = error.setting();
  while (!path.empty() && !lines_.contains(path)) path.pop_back();
  const std::string line =
      path.empty() || lines_.at(path) == 0 ? "" : fmt::format(":{}", lines_.at(path));
  return OptionError(fmt::format("{}{}: {}", file_.string(), line, error.what()), error.setting());
}

Config load(const std::filesystem::path& file, Config::Part part) {
  std::ifstream stream(file, std::ios::binary);
  std::string text(max_file_size + 1, '\0');
  if (stream) stream.read(text.data(), std::ssize(text));
  if (!stream.is_open() || stream.bad()) {
    throw OptionError(
        fmt::format("cannot read {}: {}", file.string(), std::generic_category().message(errno)));
  }
  text.resize(static_cast<std::size_t>(stream.gcount()));
  return Config::parse(text, file, part);
}

}  // namespace levee::config

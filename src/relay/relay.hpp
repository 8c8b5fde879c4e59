#pragma once

#include <algorithm>
#include <deque>
#include <string>
#include <string_view>

#include "local/published.hpp"
#include "relay/asides.hpp"

namespace levee::relay {

/// What a server's connections share in passing commands to Redis.
class Relay {
 public:
  /// Throws OptionError.
  explicit Relay(engine::Engine& engine)
      : site(engine.shared_options()),
        copies(engine.memory() / 10, engine.clock()),
        engine_(engine),
        database_(std::to_string(site.client().settings().database)) {
    try {
      take(open());
    } catch (...) {
      site.client().close();
      throw;
    }
  }
  Relay(const Relay&) = delete;
  Relay& operator=(const Relay&) = delete;
  ~Relay() { site.client().close(); }

  /// The caches with no source that the engine has now. Throws OptionError.
  [[nodiscard]] std::vector<Aside*> open() {
    std::vector<Aside*> wanted;
    for (const auto& [name, options] : engine_.aside_caches()) {
      wanted.push_back(engine_.has_cache(name)
                           ? aside_named(name)
                           : &every_aside_.emplace_back(engine_, name, options, site, copies));
    }
    return wanted;
  }
  void take(std::vector<Aside*> asides) { asides_.set(std::move(asides)); }

  /// Null if it is no key of a cache with no source. Those are in the database that Levee's URL
  /// names.
  [[nodiscard]] Aside* aside_for(const Identity& identity, std::string_view key) {
    for (Aside* const aside : *asides_) {
      if (aside->has(key) && identity.database == database_) return aside;
    }
    return nullptr;
  }

  [[nodiscard]] Aside* aside_named(std::string_view name) {
    const std::vector<Aside*>& all = *asides_;
    const auto found = std::ranges::find(all, name, &Aside::name);
    return found == all.end() ? nullptr : *found;
  }

  void expect_flush() {
    for (Aside* const aside : *asides_) aside->expect_flush();
  }

  Site site;
  Copies copies;

 private:
  engine::Engine& engine_;
  std::string database_;
  std::deque<Aside> every_aside_;
  local::Published<std::vector<Aside*>> asides_;
};

}  // namespace levee::relay

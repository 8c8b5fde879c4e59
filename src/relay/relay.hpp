#pragma once

#include <algorithm>
#include <deque>
#include <string>
#include <string_view>

#include "relay/asides.hpp"

namespace levee::relay {

/// What a server's connections share in passing commands to Redis.
class Relay {
 public:
  /// Throws OptionError.
  explicit Relay(engine::Engine& engine)
      : site(engine.shared_options()),
        copies(engine.memory() / 10, engine.clock()),
        database_(std::to_string(site.client().settings().database)) {
    for (const auto& [name, options] : engine.aside_caches())
      asides_.emplace_back(engine, name, options, site, copies);
  }
  Relay(const Relay&) = delete;
  Relay& operator=(const Relay&) = delete;
  ~Relay() { site.client().close(); }

  /// Null if it is no key of a cache with no source. Those are in the database that Levee's URL
  /// names.
  [[nodiscard]] Aside* aside_for(const Identity& identity, std::string_view key) {
    for (Aside& aside : asides_) {
      if (aside.has(key) && identity.database == database_) return &aside;
    }
    return nullptr;
  }

  [[nodiscard]] Aside* aside_named(std::string_view name) {
    const auto found = std::ranges::find(asides_, name, &Aside::name);
    return found == asides_.end() ? nullptr : &*found;
  }

  void expect_flush() {
    for (Aside& aside : asides_) aside.expect_flush();
  }

  Site site;
  Copies copies;

 private:
  std::string database_;
  std::deque<Aside> asides_;
};

}  // namespace levee::relay

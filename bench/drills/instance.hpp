#pragma once

#include <charconv>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include <levee/result.hpp>

#include "group/measuring.hpp"

namespace levee::bench {

inline double in_seconds(Time::duration span) { return microseconds(span) / 1e6; }

struct Answer {
  /// Takes the row's JSON, or nothing if it is absent.
  static Answer of(std::string_view row, Tier tier, bool is_hit, bool is_stale = false) {
    if (row.empty()) return {.tier = tier, .is_hit = is_hit, .is_stale = is_stale};
    const auto member = [&](std::string_view label) {
      const std::string_view rest = row.substr(row.find(label) + label.size());
      std::int64_t number = 0;
      std::from_chars(rest.data(), rest.data() + rest.size(), number);
      return number;
    };
    return {member("\"id\":"), member("\"version\":"), tier, is_hit, is_stale};
  }

  static constexpr std::int64_t absent = -1;

  std::int64_t id = absent;
  std::int64_t version = 0;
  Tier tier = Tier::source;
  /// The first place that it looked in had it.
  bool is_hit = false;
  bool is_stale = false;
  bool has_failed = false;
};

/// What one thread of an app holds.
class Client {
 public:
  virtual ~Client() = default;
  virtual std::vector<Answer> read(Keys keys) = 0;
  /// Returns also if Redis is out of reach.
  virtual void invalidate(std::int64_t key) = 0;
};

/// The caching of one copy of an app. It must outlive its clients.
class Instance {
 public:
  virtual ~Instance() = default;
  virtual std::unique_ptr<Client> connect() = 0;
};

}  // namespace levee::bench

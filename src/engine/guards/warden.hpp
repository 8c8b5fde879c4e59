#pragma once

#include <cstddef>
#include <mutex>
#include <string>
#include <vector>

#include "engine/guards/tenant.hpp"
#include "engine/surroundings.hpp"
#include "guard/gauge.hpp"

namespace levee::engine {

/// Decides which of a source's caches may load: by their breakers, the source's level, and what has
/// been set by hand. Any thread may use it.
class Warden {
 public:
  using Suspect = guard::Circuit::Suspect;

  struct Verdict {
    /// How many of the keys may be loaded.
    std::size_t keys = 0;
    /// For the rest.
    detail::SharedError refusal{};
  };

  Warden(std::string name, const SourceOptions& options, const Surroundings& around);

  /// It must outlive the engine's threads.
  void add(Tenant& tenant);
  void remove(Tenant& tenant);
  void obey(Degrade order);
  void retune(const SourceOptions& options);

  Verdict judge(Tenant& tenant, std::size_t keys, Suspect first);
  /// `failure` is null for a success.
  void note_call(Tenant& tenant, Suspect key, const Error* failure);
  void note_shed(std::size_t keys);

  void describe(SourceHealth& health) const;
  void describe(const Tenant& tenant, CacheHealth& health) const;

 private:
  // These require the mutex.
  [[nodiscard]] bool is_stopped_by_level(Priority priority) const;
  [[nodiscard]] std::string reason(Instant now) const;
  [[nodiscard]] std::string effect() const;
  void set_mode(Tenant& tenant);
  void count(const guard::Gauge::Counts& counts);
  void review();

  std::string name_;
  const Surroundings& around_;

  mutable std::mutex mutex_;
  std::vector<Tenant*> tenants_;
  Priority highest_ = Priority::low;
  guard::Gauge gauge_;
  Degrade order_ = Degrade::off;
  Level level_ = Level::healthy;
  std::string last_failure_;
  bool is_review_due_ = false;
};

}  // namespace levee::engine

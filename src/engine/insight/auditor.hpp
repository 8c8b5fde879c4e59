#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include <levee/detail/binding.hpp>
#include <levee/health.hpp>

#include "engine/cache.hpp"
#include "engine/guards/tenant.hpp"
#include "engine/surroundings.hpp"

namespace levee::engine {

/// Compares a cache's entries with its source: a sample in an audit, and each one that is read in
/// a shadow. One that differs is a mismatch only if nothing has invalidated it after
/// `max_staleness`, as a write in flight would have. Any thread may use it.
class Auditor {
 public:
  static constexpr std::size_t usual_sample = 1000;
  static constexpr std::size_t largest_sample = 100'000;

  /// How far one audit has got.
  struct Progress {
    bool is_running = true;
    std::size_t total = 0;
    std::size_t done = 0;
    Comparisons found{};
    /// Of the first few mismatches.
    std::vector<std::string> ids{};
    std::string trouble{};
  };
  using Audit = std::function<Progress()>;

  Auditor(const Cache& cache, const detail::Binding& binding, detail::Fetcher fetcher,
          const Tenant& tenant, const Surroundings& around);

  /// Begins the audits of `audit_every`.
  void start();
  [[nodiscard]] bool can_compare() const { return binding_.same_value != nullptr; }
  /// Throws OptionError.
  Audit audit(std::size_t sample);

  /// A shadow's reader has come for the key.
  void note_read(const detail::Entry& key);
  /// Returns whether a cache would have answered with an entry that it has, and so not loaded this.
  bool note_load(const local::Flight& flight, const detail::Loaded& loaded);

  void describe(CacheHealth& health) const;

 private:
  struct Run;
  /// An entry that differs from its source.
  using Suspect = detail::Guard;

  /// It looks at up to `most_visited` of the node's entries to find its sample.
  Audit begin(std::size_t sample, std::size_t most_visited);
  void run(const std::shared_ptr<Run>& run, std::size_t sample, std::size_t most_visited);
  /// Returns how many of the keys it has dealt with.
  std::size_t check(Run& run, std::span<const detail::NewEntry> keys,
                    std::vector<Suspect>& suspects);
  void finish(Run& run, const std::vector<Suspect>& suspects);
  [[nodiscard]] detail::Guard find(const detail::Entry& key, bool is_a_use = false) const;
  [[nodiscard]] bool differs(const detail::Entry& entry, const detail::Loaded& loaded) const;
  [[nodiscard]] bool is_a_mismatch(const detail::Entry& suspect) const;
  void after_grace(std::function<void()> judge) const;

  const Cache& cache_;
  detail::Space& space_;
  const detail::Binding& binding_;
  detail::Fetcher fetcher_;
  const Tenant& tenant_;
  const Surroundings& around_;

  /// The timers' thread's.
  Audit scheduled_;
  std::atomic<std::uint64_t> shadow_hits_{0};
  mutable std::mutex mutex_;
  std::optional<Comparisons> audited_;
  /// What the last audit found.
  std::string trouble_;
  Comparisons shadowed_;
  std::size_t undecided_ = 0;
};

}  // namespace levee::engine

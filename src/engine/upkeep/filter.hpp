#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <levee/health.hpp>

#include "engine/surroundings.hpp"
#include "engine/upkeep/key_lister.hpp"
#include "guard/bloom.hpp"
#include "guard/rate.hpp"

namespace levee::engine {

/// Knows which of a cache's keys cannot exist. It is built from a scan, learns of every key that is
/// invalidated, and is void after a clear, which may stand for any insert. A miss that finds it
/// void, full or old has it built again in the background. Any thread may use it.
class Filter {
 public:
  enum class Verdict : std::uint8_t {
    load,    ///< The key may exist, or is to be checked at the source although it seems not to.
    absent,  ///< Unless it has been inserted and not yet invalidated.
    unsure,  ///< It was absent, but longer ago than the cache's `ttl`.
  };

  Filter(const Cache& cache, const KeyLister& lister, const Surroundings& around);

  /// Builds it for the first time.
  void start();
  [[nodiscard]] bool has_tried() const;

  Verdict judge(const key::Parts& parts);
  /// A look that changes nothing. Nothing while the filter is void.
  [[nodiscard]] std::optional<bool> may_have(std::string_view id) const;
  void learn(std::string_view id);
  void discard();

  [[nodiscard]] FilterStatus status() const;

 private:
  [[nodiscard]] std::uint64_t hash_of(std::string_view id) const;
  /// These two require the mutex.
  void request_build(Instant now);
  [[nodiscard]] bool is_complete() const;
  void build();
  [[nodiscard]] guard::Bloom scan(std::size_t expected) const;

  const Cache& cache_;
  const KeyLister& lister_;
  const Surroundings& around_;
  std::uint64_t seed_;

  mutable std::mutex mutex_;
  std::optional<guard::Bloom> bits_;
  /// The space's when the scan for those began.
  detail::Era era_ = 0;
  std::vector<source::Column> columns_;
  std::size_t expected_keys_ = 0;
  Instant too_old_ = 0;
  Instant trusted_until_ = 0;
  guard::Rate rechecks_;

  bool is_building_ = false;
  bool has_tried_ = false;
  Instant rests_until_ = 0;
  /// During a scan, which may miss them. Nothing if the scan is void.
  std::optional<std::vector<std::uint64_t>> learned_;
  std::string trouble_;
};

}  // namespace levee::engine

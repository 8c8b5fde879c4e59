#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <levee/local_cache.hpp>

#include "relay/identity.hpp"

namespace levee::relay {

using detail::Instant;

/// Redis' replies to reads, kept briefly. A write through this node ends those of its keys, and any
/// other shows when they expire. Any thread may use it.
class Copies {
 public:
  /// Stands for some keys, and rises when one of them is written.
  using Stripe = std::uint16_t;

  struct Copy {
    std::string reply;
    Stripe stripe;
    std::uint64_t version;
    Instant sent;
    /// From the first, one reader asks Redis again while the others still use it.
    Instant due;
    Instant ends;
    std::shared_ptr<std::atomic<bool>> is_being_renewed =
        std::make_shared<std::atomic<bool>>(false);

    [[nodiscard]] std::size_t heap_bytes() const { return reply.capacity() + 32; }
  };

  /// A read on its way to Redis.
  struct Ticket {
    std::string name;
    Stripe stripe;
    std::uint64_t version;
    Instant sent;
  };

  Copies(std::size_t memory, const Clock* clock);

  /// Only clients with the same identity have a name in common, so none reads what it may not.
  [[nodiscard]] static std::string name_of(const Identity& identity, std::string_view request);
  /// Nothing if this reader is to ask Redis. It takes only what was asked for `after` that time.
  [[nodiscard]] Handle<Copy> find(const std::string& name, Instant after);
  /// For those that were found and then not used.
  void pass_over(std::size_t copies) { passed_over_ += copies; }
  [[nodiscard]] Instant now() const { return detail::read_clock(clock_); }

  [[nodiscard]] Ticket begin(std::string name, std::string_view key) const;
  void keep(const Ticket& ticket, std::string_view reply, Duration life);

  [[nodiscard]] Stripe stripe_of(std::string_view key) const {
    return static_cast<Stripe>(detail::xxh3(key, seed_));
  }
  /// Call these once Redis has run the write.
  void end(Stripe stripe) { writes_[stripe].fetch_add(1); }
  void end_all() { flushes_.fetch_add(1); }

  [[nodiscard]] std::uint64_t hits() const { return replies_.stats().hits - passed_over_; }

 private:
  [[nodiscard]] std::uint64_t version_of(Stripe stripe) const { return flushes_ + writes_[stripe]; }

  const Clock* clock_;
  std::uint64_t seed_;
  std::vector<std::atomic<std::uint64_t>> writes_;
  std::atomic<std::uint64_t> flushes_{0};
  std::atomic<std::uint64_t> passed_over_{0};
  LocalCache<std::string, Copy> replies_;
};

}  // namespace levee::relay

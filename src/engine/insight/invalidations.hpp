#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <vector>

#include "coherence/event.hpp"

namespace levee::engine {

using detail::Instant;

/// Why and when something was invalidated.
struct Invalidation {
  enum class Cause : std::uint8_t { request, commit, write, tag, clear, broad_commit, doubt };

  /// Of an event that invalidates something.
  static Cause cause_of(const coherence::Event& event) {
    using Kind = coherence::Event::Kind;
    const bool is_a_commit = event.number == coherence::Event::by_commit;
    if (event.kind == Kind::key) return is_a_commit ? Cause::commit : Cause::request;
    if (event.invalidates_a_key()) return Cause::write;
    if (event.kind == Kind::tag) return Cause::tag;
    if (event == coherence::Event::doubt(event.cache)) return Cause::doubt;
    return is_a_commit ? Cause::broad_commit : Cause::clear;
  }

  Instant time = 0;
  Cause cause = Cause::request;
};

/// The last invalidation of each of some hashes, in a table of fixed size where a later one takes
/// the place of an earlier. Any thread may use it, under any lock.
class Invalidations {
 public:
  explicit Invalidations(std::size_t slots) : slots_(slots) {}

  void note(std::uint64_t hash, Invalidation::Cause cause, Instant now) noexcept {
    const auto time = static_cast<std::uint64_t>(now) & time_mask;
    slots_[hash & (slots_.size() - 1)].store(
        check_of(hash) << check_shift | static_cast<std::uint64_t>(cause) << time_bits | time,
        std::memory_order_relaxed);
  }

  [[nodiscard]] std::optional<Invalidation> find(std::uint64_t hash, Instant now) const noexcept {
    const std::uint64_t word = slots_[hash & (slots_.size() - 1)].load(std::memory_order_relaxed);
    if (word >> check_shift != check_of(hash)) return std::nullopt;
    return Invalidation{time_of(word, now),
                        static_cast<Invalidation::Cause>(word >> time_bits & 7U)};
  }

  /// False only if it surely has not been since then.
  [[nodiscard]] bool may_have_been(std::uint64_t hash, Instant since, Instant now) const noexcept {
    const std::uint64_t word = slots_[hash & (slots_.size() - 1)].load(std::memory_order_relaxed);
    return word != 0 && time_of(word, now) >= since;
  }

 private:
  static constexpr unsigned time_bits = 38;
  static constexpr unsigned check_shift = time_bits + 3;
  static constexpr std::uint64_t time_mask = (std::uint64_t{1} << time_bits) - 1;

  static Instant time_of(std::uint64_t word, Instant now) noexcept {
    const std::uint64_t age = (static_cast<std::uint64_t>(now) - word) & time_mask;
    // One that has only just been noted is from after `now`.
    return now - static_cast<Instant>(age > time_mask / 2 ? 0 : age);
  }

  /// Never that of an empty slot.
  static std::uint64_t check_of(std::uint64_t hash) noexcept { return hash >> check_shift | 1U; }

  /// A power of two.
  std::vector<std::atomic<std::uint64_t>> slots_;
};

}  // namespace levee::engine

#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "coherence/member.hpp"

namespace levee::coherence {

/// One miss's dealings with the shared tier: it finds the entry, or waits for the node that holds
/// the key's lease, or takes the lease. The lease is the key's item, so whatever invalidates the
/// key also stops the fill. It has no I/O, locks or clock.
class Claim {
 public:
  static constexpr Duration lease_time{1000};

  enum class Next : std::uint8_t {
    swap,   ///< Do `swap()`, and give the result to `take`.
    wait,   ///< Get the key again soon.
    serve,  ///< `item()` is the answer.
    load,   ///< Ask the source, and then `fill` or `release`.
  };

  /// It starts with a get of `key()`. After `deadline` it waits for no other node.
  Claim(std::string_view cache, std::string_view id, std::uint64_t fingerprint, std::uint64_t nonce,
        Instant deadline);

  /// An older entry is then replaced by one node, which takes its turn under another key so that
  /// the entry serves meanwhile. Whatever invalidates the entry also stops that fill.
  void want_since(std::optional<Instant> time) { wanted_since_ = time; }

  /// Without a proof that is good for the cache, nothing in the shared tier can be trusted.
  Next take(const Found& found, const Member& member, bool is_proven, Instant now);

  [[nodiscard]] const std::string& key() const { return key_; }
  [[nodiscard]] bool is_overdue(Instant now) const { return now >= deadline_; }
  [[nodiscard]] Subject subject() const { return subject_; }
  [[nodiscard]] const Swap& swap() const { return swap_; }
  /// Its `expires` is when it may no longer be served.
  [[nodiscard]] Item& item() { return item_; }
  /// Whether bytes were found that no release of Levee would take for this key's.
  [[nodiscard]] bool has_met_foreign_bytes() const { return has_met_foreign_bytes_; }
  /// For an item that cannot be decoded. Its next is `swap`.
  void reject(const Member& member);

  [[nodiscard]] bool holds_lease() const { return state_ == State::holding; }
  [[nodiscard]] Swap renewal() const;
  /// Requires the lease. The stamp and fingerprint of `item` are set here.
  Swap fill(Item item, Duration lifetime);
  /// In place of a fill, for an answer that is not to be shared. An entry that it outdates goes.
  Swap withdraw();
  /// Nothing if there can be no lease to give back.
  std::optional<Swap> release();

 private:
  enum class State : std::uint8_t { looking, asking, holding, done };

  void ask_for_lease(const Member& member);
  void ask_for_turn(const Member& member);
  [[nodiscard]] bool is_about_a_turn() const { return swap_.key != key_; }
  [[nodiscard]] std::string lease_header() const { return swap_.item.substr(0, item_header_size); }

  std::string key_;
  Subject cache_;
  Subject subject_;
  std::uint64_t fingerprint_;
  std::uint64_t nonce_;
  Instant deadline_;
  std::optional<Instant> wanted_since_;
  State state_ = State::looking;
  bool has_met_foreign_bytes_ = false;
  /// The header of what was last found.
  std::string seen_;
  /// And of what a fill is to replace.
  std::string replaced_;
  Item item_;
  Swap swap_;
};

}  // namespace levee::coherence

#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include <levee/detail/loader.hpp>

#include "local/histogram.hpp"

namespace levee::local {

using detail::Outcome;

/// One reader's wait for several keys.
class Read {
 public:
  /// `waits` may be null.
  Read(detail::Space& space, std::size_t keys, const detail::Loader::Terms& terms,
       detail::Loader::Completion done, Histogram* waits)
      : space_(space),
        waits_(waits),
        start_(waits != nullptr ? Histogram::now() : Histogram::Time()),
        takes_stand_ins_(terms.takes_stand_ins),
        outcomes_(keys),
        answered_(keys),
        remaining_(keys),
        room_(terms.max_weight),
        done_(std::move(done)) {}

  [[nodiscard]] bool takes_stand_ins() const noexcept { return takes_stand_ins_; }
  void answer(std::size_t position, Outcome outcome);
  /// Answers what is still open with `error`. The loads go on for their other readers.
  void give_up(const detail::SharedError& error);
  /// Has `cleanup` called when the read ends. Set it before the first answer.
  void at_end(std::function<void()> cleanup);

 private:
  void end(std::unique_lock<std::mutex> lock);

  detail::Space& space_;
  Histogram* waits_;
  Histogram::Time start_;
  bool takes_stand_ins_;
  std::mutex mutex_;
  std::vector<Outcome> outcomes_;
  std::vector<bool> answered_;
  std::size_t remaining_;
  std::size_t room_;
  detail::Loader::Completion done_;
  std::function<void()> cleanup_;
};

/// The work under way on one key. It sits in the table beside the key's entry, and may store its
/// result only while it is still there: whatever invalidates the key takes it out.
class Flight : public std::enable_shared_from_this<Flight> {
 public:
  enum class Kind : std::uint8_t {
    load,     ///< Readers join it and writers disown it.
    compute,  ///< Both wait for it.
  };

  /// When the flight began. Its result is no fresher than this.
  struct Stamp {
    detail::Era era;
    detail::Instant time;
  };

  Flight(Kind kind, detail::NewEntry key, std::uint64_t hash, Stamp stamp, detail::Guard basis = {})
      : kind_(kind), key_(std::move(key)), hash_(hash), stamp_(stamp), basis_(std::move(basis)) {}

  [[nodiscard]] Kind kind() const noexcept { return kind_; }
  [[nodiscard]] const detail::Entry& key() const noexcept { return *key_; }
  [[nodiscard]] std::uint64_t hash() const noexcept { return hash_; }
  [[nodiscard]] const Stamp& stamp() const noexcept { return stamp_; }
  /// The entry that is being refreshed or computed from, if any.
  [[nodiscard]] const detail::Guard& basis() const noexcept { return basis_; }

  /// Its stamp's time, unless its result is known to be older.
  [[nodiscard]] detail::Instant fresh_as_of() const noexcept {
    return std::min(stamp_.time, backdated_.load());
  }
  void backdate(detail::Instant time) noexcept { backdated_ = time; }
  /// New readers may join only while these are valid. Null shuts them all out.
  void take_readers_while(std::shared_ptr<const detail::Tags> tags);
  void take_readers_until(detail::Instant time) noexcept {
    closes_ = std::min(closes_.load(), time);
  }
  [[nodiscard]] bool takes_readers(detail::Instant now) const;

  /// A flight that no reader has needed yet gives way to those that one has.
  enum class Urgency : std::uint8_t { needed, background, queued_in_background };
  std::atomic<Urgency> urgency{Urgency::needed};
  [[nodiscard]] bool is_needed() const noexcept { return urgency == Urgency::needed; }
  /// Its readers have waited long enough to prefer a stale value.
  std::atomic<bool> is_overdue{false};
  /// Someone else will end its basis' refresh.
  std::atomic<bool> delays_next_refresh{false};

  // These are for whoever has the flight in hand.
  /// Until it is needed, an entry of the shared tier will do only if it was loaded since then.
  std::optional<detail::Instant> wanted_since{};
  /// The shared tier will not do.
  bool needs_source = false;
  bool is_fenced = false;
  unsigned retries = 0;
  /// It goes when the flight does.
  std::shared_ptr<void> context{};

  /// Makes this thread the one that does the work. False if another is, or the flight has ended.
  [[nodiscard]] bool start() noexcept;
  /// Undoes that, for work that was left undone.
  void put_off() noexcept { runner_ = std::thread::id(); }
  [[nodiscard]] bool has_started() const noexcept { return runner_.load() != std::thread::id(); }
  /// Throws if this thread is doing the work, and so would wait for itself.
  void forbid_reentry() const;

  void subscribe(std::shared_ptr<Read> read, std::size_t position);
  /// Gives those of its readers so far that take stand-ins what `find` then finds, and goes on.
  void release_readers(const std::function<std::optional<Outcome>()>& find);
  /// Answers the readers. Only the first call counts.
  void finish(const Outcome& outcome);
  [[nodiscard]] bool has_finished() const noexcept { return finished_; }
  void wait_until_finished() const noexcept { finished_.wait(false); }

 private:
  Kind kind_;
  detail::NewEntry key_;
  std::uint64_t hash_;
  Stamp stamp_;
  detail::Guard basis_;
  std::atomic<std::thread::id> runner_{};

  std::atomic<detail::Instant> backdated_{detail::never};
  std::atomic<detail::Instant> closes_{detail::never};
  std::atomic<bool> has_terms_{false};

  mutable std::mutex mutex_;
  std::shared_ptr<const detail::Tags> tags_;
  std::atomic<bool> finished_{false};
  Outcome outcome_;
  using Readers = std::vector<std::pair<std::shared_ptr<Read>, std::size_t>>;
  Readers readers_;
};

}  // namespace levee::local

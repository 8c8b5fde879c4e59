#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include <levee/detail/loader.hpp>

namespace levee::local {

using detail::Outcome;

/// One reader's wait for several keys.
class Read {
 public:
  Read(std::size_t keys, std::size_t max_weight, detail::Loader::Completion done)
      : outcomes_(keys),
        answered_(keys),
        remaining_(keys),
        room_(max_weight),
        done_(std::move(done)) {}

  void answer(std::size_t position, Outcome outcome);
  /// Answers what is still open with `error`. The loads go on for their other readers.
  void give_up(const detail::SharedError& error);
  /// Has `cleanup` called when the read ends. Set it before the first answer.
  void at_end(std::function<void()> cleanup);

 private:
  void end(std::unique_lock<std::mutex> lock);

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
  void take_readers_until(detail::Instant time) noexcept { closes_ = time; }
  [[nodiscard]] bool takes_readers(detail::Instant now) const;

  // These are for whoever has the flight in hand.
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
  /// Answers the readers. Only the first call counts.
  void finish(const Outcome& outcome);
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
  std::vector<std::pair<std::shared_ptr<Read>, std::size_t>> readers_;
};

}  // namespace levee::local

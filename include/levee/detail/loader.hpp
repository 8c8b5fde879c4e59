#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <levee/detail/space.hpp>
#include <levee/error.hpp>
#include <levee/result.hpp>

namespace levee::local {
class Flight;
class Histogram;
class Read;
}  // namespace levee::local

namespace levee::detail {

using SharedError = std::shared_ptr<const Error>;

/// The exception being handled, as a failure of the source.
SharedError current_source_error();

SharedError shutdown_error();

/// The answer for one key. With neither a value nor an error, the key is absent.
struct Outcome {
  Guard entry{};
  SharedError error{};
  Tier tier = Tier::source;
  /// The key was loaded, but the read had no room for it. Its reader must ask again.
  bool is_withheld = false;
  /// As `Result::stale`. The error that such a value stands in for, if any, comes with it as far as
  /// the read.
  bool is_stale = false;
};

/// What a source gave for one key. With neither an entry nor an error, the key is absent.
struct Loaded {
  NewEntry entry{};
  SharedError error{};
  Duration lifetime = Duration::max();
  bool cacheable = true;
  /// If it is older than its load, as one from the shared tier is.
  std::optional<Instant> written{};
  Tier tier = Tier::source;

  // The rest is a node's own.
  bool is_shareable = true;
  /// The value as bytes, if the cache needs those.
  std::string bytes{};
  /// How many those are or would be, if that is known.
  std::size_t size = 0;
  std::vector<std::uint64_t> tags{};
  /// How many tags the node had invalidated when the load began.
  std::uint64_t tags_since = 0;
};

/// A call to a source.
struct Fetcher {
  /// Answers distinct keys in order, and may throw once `cancelled` says so. If several are too
  /// much for one call it may answer only the first few, or none; a lone key it must answer.
  std::function<std::vector<Loaded>(Space&, std::span<const Entry* const> keys,
                                    const std::function<bool()>& cancelled)>
      fetch{};
  std::size_t max_batch = 1;
  /// A call that takes longer is slow. Batches that have shrunk do not grow while calls are.
  Duration quick = Duration::max();
};

/// The miss path of one space, for LocalCache and Node alike: one load per key, shared by all who
/// want it, and stored only if nothing invalidated the key meanwhile. A subclass says where and
/// when loads run.
class Loader {
 public:
  using Flights = std::vector<std::shared_ptr<local::Flight>>;
  using Completion = std::function<void(std::vector<Outcome>)>;

  using FlightSpan = std::span<const std::shared_ptr<local::Flight>>;

  /// How a reader waits.
  struct Terms {
    std::optional<Duration> timeout{};
    /// If not, it waits for the load itself, and gets its error.
    bool takes_stand_ins = true;
    /// Entries that come once it holds this much weight are withheld.
    std::size_t max_weight = SIZE_MAX;
  };

  Loader(Space& space, Fetcher fetcher);
  Loader(const Loader&) = delete;
  Loader& operator=(const Loader&) = delete;
  virtual ~Loader() = default;

  [[nodiscard]] Space& space() const noexcept { return space_; }
  /// How many keys to load in one call: fewer for a while after a call had to leave some.
  [[nodiscard]] std::size_t max_batch() const noexcept {
    return max_batch_.load(std::memory_order_relaxed);
  }
  /// Whether the last call was.
  [[nodiscard]] bool is_slow() const noexcept { return is_slow_.load(std::memory_order_relaxed); }
  /// What the next loaded entry will likely weigh.
  [[nodiscard]] std::size_t typical_weight() const noexcept {
    return typical_weight_.load(std::memory_order_relaxed);
  }

  /// Misses that another reader's load has answered.
  [[nodiscard]] std::uint64_t merged_reads() const noexcept { return merged_reads_; }

  /// The first half of a read: joins or starts a load for each key. `done` is called once, on any
  /// thread and perhaps at once; it must be quick. Returns the loads that the caller must dispatch.
  [[nodiscard]] Flights join(std::vector<NewEntry> keys, const Terms& terms, Completion done);

  /// Loads, in the background, those of the keys that have no entry written since then.
  void reload(std::vector<NewEntry> keys, Instant since, Completion done);

  /// Has the flights loaded, or failed, on another thread.
  virtual void dispatch(Flights flights) = 0;

  /// Reads the keys and waits. `fetcher`, if given, stands in for the loader's own.
  std::vector<Outcome> wait(std::vector<NewEntry> keys, std::optional<Duration> timeout,
                            const Fetcher& fetcher = {});

  /// Runs an app's callback where it cannot hold up a load.
  virtual void deliver(std::function<void()> callback) = 0;

  /// Whoever has a call made.
  struct Caller {
    std::function<bool()> cancelled = [] { return false; };
    /// Told before the readers are, with the error if the whole call failed.
    std::function<void(const SharedError&)> on_return{};
  };

  /// Loads the flights in one call to the source, on this thread. Returns those that it left.
  [[nodiscard]] Flights run(FlightSpan flights, const Caller& caller) noexcept {
    return run(flights, fetcher_, caller);
  }

  /// Ends a flight that has not been started with an answer from elsewhere. False if it must be
  /// loaded.
  [[nodiscard]] bool answer(local::Flight& flight, Loaded loaded) noexcept;

  /// Ends the flights with an error, unless they have ended. A later result is thrown away.
  void fail(FlightSpan flights, const SharedError& error) noexcept;

  /// Loads that have not started fail from now on.
  void close() noexcept { closed_ = true; }

 protected:
  /// Before the first read.
  void time_waits(local::Histogram& waits) { waits_ = &waits; }

  /// Whether this thread, rather than wait for loads, should do them itself.
  [[nodiscard]] virtual bool may_run_here() const = 0;
  /// Does one batch of those, and returns the flights that it left.
  virtual Flights run_here(FlightSpan flights);
  /// Makes `read` give up after `timeout`. Only a Node's reads have one.
  virtual void limit(const std::shared_ptr<local::Read>& /*read*/, Duration /*timeout*/) {}

  /// The answer to a miss that is not to be loaded. `is_confirmed` is what `confirm` said.
  virtual std::optional<Outcome> screen(const Entry& /*key*/, bool /*is_confirmed*/) {
    return std::nullopt;
  }
  /// Called when a reader has joined a flight that was there already.
  virtual void on_joined(const std::shared_ptr<local::Flight>& /*flight*/) {}
  /// What the readers of a flight that has failed get.
  virtual Outcome on_failed(local::Flight& /*flight*/, SharedError error) noexcept {
    return {.error = std::move(error)};
  }

  /// Called just before the source is asked.
  virtual void prepare(local::Flight& /*flight*/) noexcept {}
  /// The last look at an answer before it is stored. If it is turned down, the key is loaded again.
  [[nodiscard]] virtual bool accept(local::Flight& /*flight*/, Loaded& /*loaded*/) noexcept {
    return true;
  }
  /// For a strict space: calls `then` once it has every invalidation so far, or with false if it
  /// cannot be sure to.
  virtual void confirm(const std::function<void(bool)>& then) { then(true); }

 private:
  std::shared_ptr<local::Read> begin_read(std::size_t keys, const Terms& terms, Completion done);
  Flights join(const std::shared_ptr<local::Read>& read, std::vector<NewEntry> keys, bool adopts,
               bool is_confirmed);
  Flights run(FlightSpan flights, const Fetcher& fetcher, const Caller& caller) noexcept;
  std::vector<Loaded> fetch(std::span<const Entry* const> keys, const Fetcher& fetcher,
                            const Caller& caller);
  void refresh(const Entry& entry);

  Space& space_;
  Fetcher fetcher_;
  local::Histogram* waits_ = nullptr;
  std::atomic<bool> closed_{false};
  std::atomic<bool> is_slow_{false};
  std::atomic<std::size_t> max_batch_;
  std::atomic<std::size_t> typical_weight_{0};
  std::atomic<std::uint64_t> merged_reads_{0};
};

}  // namespace levee::detail

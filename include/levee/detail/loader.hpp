#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include <levee/detail/space.hpp>
#include <levee/error.hpp>
#include <levee/result.hpp>

namespace levee::local {
class Flight;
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
};

/// What a source gave for one key. With neither an entry nor an error, the key is absent.
struct Loaded {
  NewEntry entry{};
  SharedError error{};
  Duration lifetime = Duration::max();
  bool cacheable = true;
};

/// A call to a source.
struct Fetcher {
  /// Answers distinct keys in order. It may stop early, by throwing, once `cancelled` says so.
  std::function<std::vector<Loaded>(Space&, std::span<const Entry* const> keys,
                                    const std::function<bool()>& cancelled)>
      fetch{};
  std::size_t max_batch = 1;
};

/// The miss path of one space, for LocalCache and Node alike: one load per key, shared by all who
/// want it, and stored only if nothing invalidated the key meanwhile. A subclass says where and
/// when loads run.
class Loader {
 public:
  using Flights = std::vector<std::shared_ptr<local::Flight>>;
  using Completion = std::function<void(std::vector<Outcome>)>;

  /// With `runs_on_waiter`, a thread that would wait for a load does the load itself.
  Loader(Space& space, Fetcher fetcher, bool runs_on_waiter);
  Loader(const Loader&) = delete;
  Loader& operator=(const Loader&) = delete;
  virtual ~Loader() = default;

  [[nodiscard]] Space& space() const noexcept { return space_; }
  [[nodiscard]] std::size_t max_batch() const noexcept { return fetcher_.max_batch; }

  /// What the next loaded entry will likely weigh.
  [[nodiscard]] std::size_t typical_weight() const noexcept {
    return typical_weight_.load(std::memory_order_relaxed);
  }

  /// The first half of a read: joins or starts a load for each key. `done` is called once, on any
  /// thread and perhaps at once; it must be quick. Returns the loads that the caller must dispatch.
  [[nodiscard]] Flights join(std::vector<NewEntry> keys, std::optional<Duration> timeout,
                             Completion done, bool adopt_unstarted = false);

  /// Has the flights loaded, or failed, on another thread.
  virtual void dispatch(Flights flights) = 0;

  /// Reads the keys and waits. `fetcher`, if given, stands in for the loader's own.
  std::vector<Outcome> wait(std::vector<NewEntry> keys, std::optional<Duration> timeout,
                            const Fetcher& fetcher = {});

  /// Runs an app's callback where it cannot hold up a load.
  virtual void deliver(std::function<void()> callback) = 0;

  /// Loads up to `max_batch` flights in one call to the source, on this thread.
  void run(std::span<const std::shared_ptr<local::Flight>> flights,
           const std::function<bool()>& cancelled) noexcept {
    run(flights, fetcher_, cancelled);
  }

  /// Ends the flights with an error, unless they have ended. A later result is thrown away.
  void fail(std::span<const std::shared_ptr<local::Flight>> flights,
            const SharedError& error) noexcept;

  /// Loads that have not started fail from now on.
  void close() noexcept { closed_ = true; }

 protected:
  /// Makes `read` give up after `timeout`. Only a Node's reads have one.
  virtual void limit(const std::shared_ptr<local::Read>& /*read*/, Duration /*timeout*/) {}

 private:
  void run(std::span<const std::shared_ptr<local::Flight>> flights, const Fetcher& fetcher,
           const std::function<bool()>& cancelled) noexcept;
  std::vector<Loaded> fetch(std::span<const Entry* const> keys, const Fetcher& fetcher,
                            const std::function<bool()>& cancelled);
  void refresh(const Entry& entry) noexcept;

  Space& space_;
  Fetcher fetcher_;
  bool runs_on_waiter_;
  std::atomic<bool> closed_{false};
  std::atomic<std::size_t> typical_weight_{0};
};

}  // namespace levee::detail

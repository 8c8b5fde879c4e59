#pragma once

#include <atomic>
#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include <levee/detail/loader.hpp>
#include <levee/health.hpp>

#include "engine/surroundings.hpp"
#include "engine/upkeep/key_list.hpp"
#include "engine/upkeep/key_lister.hpp"

namespace levee::engine {

/// Loads one cache's keys before they are read: those that were saved, and its `warm` keys at the
/// start, on their schedules and on demand. Every node does so for itself, and takes from the
/// shared tier what another has just loaded, so there is no leader to lose. Any thread may use it.
class Warmer {
 public:
  /// `room` is the most bytes that the cache could hold.
  Warmer(const Cache& cache, detail::Loader& loader, const KeyLister& lister, std::size_t room,
         const Surroundings& around);

  void start(KeyList saved);
  /// Whether it has had a go at what there was to do at the start.
  [[nodiscard]] bool has_tried() const { return has_tried_; }
  [[nodiscard]] bool has_restored() const { return has_restored_; }

  /// Reloads the warm keys, except for those that a node has loaded in the last moments.
  std::shared_future<Warming> warm_now();
  [[nodiscard]] std::optional<Warming> status() const;

 private:
  /// What is to be done next. Requests that come meanwhile merge into it.
  struct Job {
    KeyList saved{};
    /// The warm keys are to have entries written since then.
    std::optional<Instant> since{};
    std::promise<Warming> promise{};
    std::shared_future<Warming> end = promise.get_future().share();
  };
  enum class Ending : std::uint8_t { done, full, in_part, given_up };

  std::shared_future<Warming> request(std::optional<Instant> since, KeyList saved = {});
  using Moment = std::chrono::system_clock::time_point;
  /// Entries that are younger than `leeway` then are left as they are.
  void schedule(Moment first, std::optional<Duration> period, Duration leeway);
  /// That leeway for a warm-up.
  [[nodiscard]] Duration moments() const;
  void work();
  void run(Job& job);
  void report_end();
  void retry(Job& job);
  static void merge(std::unique_ptr<Job>& job, std::optional<Instant> since, KeyList saved);
  [[nodiscard]] KeyList list_keys();
  Ending load(const KeyList& keys, Instant since);
  /// Removes from `ids` those that need no other try. Returns whether any was loaded.
  bool load_some(std::vector<std::string_view>& ids, Instant since);
  void note_trouble(const std::string& trouble);
  [[nodiscard]] bool is_closed() const;

  const Cache& cache_;
  detail::Loader& loader_;
  const KeyLister& lister_;
  std::size_t room_;
  const Surroundings& around_;
  /// Of a clock that the node was given.
  Duration calendar_ahead_;
  std::atomic<bool> has_tried_{false};
  std::atomic<bool> has_restored_{false};

  // These are the running job's.
  std::size_t weight_ = 0;
  std::size_t failures_ = 0;
  /// Since one last left nothing to do.
  unsigned tries_ = 0;
  bool has_complained_ = false;

  mutable std::mutex mutex_;
  std::unique_ptr<Job> next_;
  bool is_working_ = false;
  std::unique_ptr<Job> retry_;
  std::optional<Warming> progress_;
  std::optional<Instant> last_success_;
};

}  // namespace levee::engine

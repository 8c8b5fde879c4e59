#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include <levee/detail/node_cache.hpp>
#include <levee/options.hpp>

#include "coherence/duty.hpp"
#include "coherence/member.hpp"
#include "engine/local_tier.hpp"
#include "engine/tags.hpp"
#include "engine/timers.hpp"
#include "local/random.hpp"

namespace levee::engine {

using coherence::Event;
using detail::Acknowledge;
using local::random_number;

class Courier;

/// The one path of every invalidation: through the node's `Member` to its own caches, and to the
/// log if there is one. Any thread may use it.
class Group final : private coherence::Member::Host {
 public:
  /// Following one link of one cache, for all the nodes that have that cache.
  struct Duty {
    Duty(std::uint64_t name, LocalTier& tier, std::size_t number, coherence::Duty rule)
        : id(name), cache(tier), link(number), state(rule) {}

    std::uint64_t id;
    LocalTier& cache;
    std::size_t link;
    coherence::Duty state;
    std::atomic<bool> is_mine{false};
  };

  /// Is given each order and each hot key, the latter with its end on this node's clock.
  using Listener = std::function<void(const Event&, Instant until)>;

  /// With a log, it waits briefly for the first answer. Throws OptionError.
  Group(const SharedOptions& options, Timers& timers, const Clock* clock, Listener listener);
  ~Group() override;

  [[nodiscard]] bool is_alone() const { return courier_ == nullptr; }
  /// Null when alone.
  [[nodiscard]] Courier* courier() const { return courier_.get(); }
  [[nodiscard]] TagRegistry& tags() { return tags_; }
  [[nodiscard]] Instant now() const { return detail::read_clock(clock_); }

  [[nodiscard]] Invalidations& invalidations() { return invalidations_; }

  /// During a reload, two may have one name.
  void add(LocalTier& cache);
  void retire(LocalTier& cache);
  Duty& add_duty(std::uint64_t id, LocalTier& cache, std::size_t link);

  /// Applies the events here at once. `done` may be null.
  void submit(std::vector<Event> events, Acknowledge done);
  void clear(const std::string& cache, Duration spread, Acknowledge done);
  /// The event that sets something by hand, on every node and on those that join later.
  [[nodiscard]] Event order(const std::string& subject, std::string value);
  /// `obey` is called under the lock with each value that the subject is set to, and now with any
  /// that holds.
  void watch_orders(const std::string& subject, std::function<void(std::string_view)> obey);
  /// Of those of the duties that are this node's.
  void beat(std::span<Duty* const> duties, Instant moment);

  /// When a tag was last invalidated here.
  [[nodiscard]] Instant last_tag_time() const { return last_tag_time_; }

  /// Whether any fence is open, in which case `Member::fences` must be asked.
  [[nodiscard]] bool has_fences() const { return fence_count_ > 0; }
  [[nodiscard]] bool has_room_for_fences(std::size_t count) const {
    return fence_count_ + count <= coherence::Fences::most;
  }

  /// Returns `work(member)`, under the lock that events are applied under.
  template <class Work>
  decltype(auto) with_member(Work work) {
    const std::lock_guard lock(mutex_);
    const struct Recount {
      Group& group;
      ~Recount() { group.fence_count_ = group.member_.fences().size(); }
    } recount{*this};
    return work(member_);
  }

  /// Takes the duties that nobody is doing. Requires that lock.
  void consider_duties();

  /// Gives the log a moment to take what is pending. Whatever is submitted later stays pending.
  void close();

 private:
  void apply(const Event& event, Instant time) override;
  void prove(Instant moment) override;
  void hear(std::span<const std::uint64_t> duties, std::uint64_t author,
            std::optional<Instant> moment, Instant now) override;
  void end_fade(std::uint64_t number);

  struct Fade {
    Event end;
    Acknowledge done;
  };

  Timers& timers_;
  const Clock* clock_;
  Listener listener_;
  TagRegistry tags_;
  /// By the subjects of keys, tags, and caches for their strays, and by the hashes of keys that
  /// were only erased.
  Invalidations invalidations_{std::size_t{1} << 15U};
  std::atomic<Instant> last_tag_time_{-1};
  std::atomic<std::size_t> fence_count_{0};

  std::mutex mutex_;
  coherence::Member member_;
  std::multimap<std::string, LocalTier*, std::less<>> caches_;
  std::multimap<std::uint64_t, Duty> duties_;
  std::multimap<std::uint64_t, Duty> retired_duties_;
  std::multimap<std::string, std::function<void(std::string_view)>> obedient_;
  std::map<std::uint64_t, Fade> fades_;
  std::optional<Instant> last_spread_;
  bool is_closed_ = false;
  std::unique_ptr<Courier> courier_;
};

}  // namespace levee::engine

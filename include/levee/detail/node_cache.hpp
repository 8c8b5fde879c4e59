#pragma once

#include <functional>
#include <future>
#include <memory>
#include <string>
#include <vector>

#include <levee/detail/loader.hpp>
#include <levee/health.hpp>
#include <levee/writing.hpp>

namespace levee::detail {

/// Called once, on any thread and perhaps at once. It must be quick.
using Acknowledge = std::function<void(Ack)>;

/// Calls `start(Acknowledge)`, and waits for that to be called.
template <class Start>
Ack await_ack(Start start) {
  const auto promise = std::make_shared<std::promise<Ack>>();
  std::future<Ack> ack = promise->get_future();
  start([promise](Ack result) { promise->set_value(result); });
  return ack.get();
}

/// A node's cache, whatever its types.
class NodeCache : public Loader {
 public:
  NodeCache(Space& space, Fetcher fetcher, bool only_erases)
      : Loader(space, std::move(fetcher)), only_erases_(only_erases) {}

  /// If so, `erase` is all that invalidating a key takes.
  [[nodiscard]] bool only_erases() const noexcept { return only_erases_; }
  void erase(const KeyRef& key) {
    space().erase(key);
    note_erased(key.hash);
  }
  /// Ends that, for a cache that is about to have a successor.
  void share_invalidations() noexcept { only_erases_ = false; }

  [[nodiscard]] virtual const std::string& name() const = 0;
  /// How long a fence on one of its keys stays open unless it is renewed.
  [[nodiscard]] virtual Duration fence_time() const = 0;
  /// What the group knows the key by.
  [[nodiscard]] virtual std::string id_of(const Entry& key) const = 0;
  virtual void invalidate(std::vector<std::string> ids, Acknowledge done) = 0;
  virtual void clear(Duration spread, Acknowledge done) = 0;

  /// Whether it has had a go at building its filter and at warming up.
  [[nodiscard]] virtual bool is_ready() const = 0;
  /// These three throw OptionError.
  virtual void check_degrade(Degrade to) const = 0;
  virtual void degrade(Degrade to, Acknowledge done) = 0;
  virtual std::shared_future<Warming> warm() = 0;
  [[nodiscard]] virtual CacheHealth health() const = 0;

 private:
  virtual void note_erased(std::uint64_t hash) = 0;

  std::atomic<bool> only_erases_;
};

}  // namespace levee::detail

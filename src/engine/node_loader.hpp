#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <levee/detail/node_cache.hpp>

#include "engine/filler.hpp"
#include "engine/source.hpp"

namespace levee::engine {

/// An open cache. It sends misses through the shared tier and its source's budget, and
/// invalidations through the group.
class NodeLoader final : public detail::NodeCache, private SharedTier::Client {
 public:
  struct Context {
    Group& group;
    /// Null if this cache's entries are not shared.
    SharedTier* shared;
    Timers& timers;
    const Executor& executor;
    std::weak_ptr<void> owner;
  };

  NodeLoader(Cache& cache, std::unique_ptr<Filler> filler, detail::Fetcher fetcher,
             Context context);

  using Flights = Loader::Flights;

  void dispatch(Flights flights) override;
  void deliver(std::function<void()> callback) override { context_.executor(std::move(callback)); }

  [[nodiscard]] const std::string& name() const override { return cache_.name; }
  [[nodiscard]] Duration fence_time() const override;
  [[nodiscard]] std::string id_of(const detail::Entry& key) const override {
    return cache_.tier->id_of(key);
  }
  void invalidate(std::vector<std::string> ids, Acknowledge done) override;
  void clear(Duration spread, Acknowledge done) override {
    context_.group.clear(name(), spread, std::move(done));
  }

 private:
  [[nodiscard]] bool may_run_here() const override;
  Flights run_here(FlightSpan flights) override;
  void limit(const std::shared_ptr<local::Read>& read, Duration timeout) override;
  void prepare(local::Flight& flight) noexcept override { filler_->prepare(flight); }
  bool accept(local::Flight& flight, detail::Loaded& loaded) noexcept override {
    return filler_->accept(flight, loaded);
  }
  void confirm(const std::function<void(bool)>& then) override;

  [[nodiscard]] LocalTier& local_tier() const override { return *cache_.tier; }
  [[nodiscard]] std::uint64_t fingerprint() const override { return cache_.fingerprint; }
  [[nodiscard]] Duration load_time() const override;
  bool serve(const std::shared_ptr<local::Flight>& flight, const SharedTier::Hit& hit) override;
  void load(Flights flights) override {
    cache_.source->submit(*this, std::move(flights), context_.owner.lock());
  }

  Cache& cache_;
  std::unique_ptr<Filler> filler_;
  Context context_;
};

}  // namespace levee::engine

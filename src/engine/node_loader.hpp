#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <levee/detail/node_cache.hpp>

#include "engine/filler.hpp"
#include "engine/guards/stand_ins.hpp"
#include "engine/hot/detector.hpp"
#include "engine/insight/auditor.hpp"
#include "engine/source.hpp"
#include "engine/upkeep/filter.hpp"
#include "engine/upkeep/saver.hpp"

namespace levee::engine {

/// An open cache. It sends misses through its filter, the shared tier and its source's guards, and
/// invalidations through the group.
class NodeLoader final : public detail::NodeCache, private SharedTier::Client {
 public:
  /// `shared` is null if its entries are not. `room` is the most bytes that it could hold.
  NodeLoader(Cache& cache, std::unique_ptr<Filler> filler, detail::Fetcher fetcher,
             SharedTier* shared, std::size_t room, const Surroundings& around);

  /// Begins its upkeep. `saver` may be null.
  void start(Saver* saver, Detector& detector);
  [[nodiscard]] bool is_ready() const override;

  using Flights = Loader::Flights;

  void dispatch(Flights flights) override;
  void deliver(std::function<void()> callback) override { around_.executor(std::move(callback)); }

  [[nodiscard]] const std::string& name() const override { return cache_.name; }
  [[nodiscard]] Duration fence_time() const override;
  [[nodiscard]] std::string id_of(const detail::Entry& key) const override {
    return cache_.tier->id_of(key);
  }
  void invalidate(std::vector<std::string> ids, Acknowledge done) override;
  void clear(Duration spread, Acknowledge done) override {
    around_.group.clear(name(), spread, std::move(done));
  }
  void check_degrade(Degrade to) const override;
  void degrade(Degrade to, Acknowledge done) override;
  std::shared_future<Warming> warm() override;
  [[nodiscard]] CacheHealth health() const override;

  void note_erased(std::uint64_t hash) override {
    around_.group.invalidations().note(hash, Invalidation::Cause::request, space().now());
  }

  [[nodiscard]] const detail::Binding& binding() const { return filler_->binding(); }
  /// Either may be null.
  [[nodiscard]] const Filter* filter() const { return filter_ ? &*filter_ : nullptr; }
  [[nodiscard]] SharedTier* shared_tier() const { return shared_; }
  [[nodiscard]] Auditor& auditor() { return auditor_; }
  [[nodiscard]] bool can_warm() const {
    return lister_.has_warm_keys() || lister_.knows_all_keys();
  }

  /// As `Stats::loaded_keys`, but it does not fall when a call leaves keys.
  [[nodiscard]] std::uint64_t most_loaded_keys() const {
    return most_loaded_keys_ = std::max(most_loaded_keys_.load(), space().stats().loaded_keys);
  }

  /// From now on it keeps nothing, and any reader who still comes gets the source's answer.
  void retire();

 private:
  [[nodiscard]] bool may_run_here() const override;
  Flights run_here(FlightSpan flights) override;
  void limit(const std::shared_ptr<local::Read>& read, Duration timeout) override;
  std::optional<detail::Outcome> screen(const detail::Entry& key, bool is_confirmed) override;
  void on_joined(const std::shared_ptr<local::Flight>& flight) override;
  detail::Outcome on_failed(local::Flight& flight, detail::SharedError error) noexcept override;
  void prepare(local::Flight& flight) noexcept override { filler_->prepare(flight); }
  bool accept(local::Flight& flight, detail::Loaded& loaded) noexcept override;
  void confirm(const std::function<void(bool)>& then) override;

  [[nodiscard]] LocalTier& local_tier() const override { return *cache_.tier; }
  [[nodiscard]] std::uint64_t fingerprint() const override { return cache_.fingerprint; }
  [[nodiscard]] Duration load_time() const override;
  bool serve(const std::shared_ptr<local::Flight>& flight, const SharedTier::Hit& hit) override;
  void load(Flights flights) override;

  Cache& cache_;
  std::unique_ptr<Filler> filler_;
  SharedTier* shared_;
  const Surroundings& around_;
  Dispatcher& dispatcher_;
  Tenant tenant_;
  StandIns stand_ins_;
  KeyLister lister_;
  Warmer warmer_;
  Auditor auditor_;
  std::optional<Filter> filter_;

  mutable std::atomic<std::uint64_t> most_loaded_keys_{0};
  std::size_t room_;
  Census* census_ = nullptr;
  /// Null if its keys cannot be hot.
  const HotCache* hot_ = nullptr;
  /// These two are made once, since a flood may need them a million times a second.
  detail::SharedError filtered_;
  detail::SharedError fallback_only_;
};

}  // namespace levee::engine

#include <levee/detail/local_core.hpp>

#include <algorithm>
#include <atomic>
#include <utility>

#include "local/key_edit.hpp"
#include "local/worker_pool.hpp"

namespace levee::detail {
namespace {

using local::Flight;

/// Loads on the reader's own thread if it waits, and otherwise on a pool.
class LocalLoader final : public Loader, public std::enable_shared_from_this<LocalLoader> {
 public:
  LocalLoader(std::shared_ptr<local::Store> store, Space& space, Fetcher fetcher)
      : Loader(space, std::move(fetcher)), store_(std::move(store)) {}

  void shut_down() {
    close();
    loads_.close();
    callbacks_.close();
    store_->stop_housekeeping();
  }

  void dispatch(Flights flights) override {
    for (auto first = flights.begin(); first != flights.end();) {
      const auto count = std::min(flights.end() - first, static_cast<std::ptrdiff_t>(max_batch()));
      Flights batch(first, first + count);
      first += count;
      if (waiting_.fetch_add(count) >= max_waiting) {
        waiting_ -= count;
        fail(batch, std::make_shared<Error>(ErrorCode::overloaded,
                                            "100,000 keys are already waiting to load"));
        continue;
      }
      // The app's loader may drop the cache's last owner, and the flights must go before the store.
      loads_.post([self = shared_from_this(), count, batch = std::move(batch)]() mutable {
        self->waiting_ -= count;
        self->run_here(std::exchange(batch, {}));
      });
    }
  }

  void deliver(std::function<void()> callback) override { callbacks_.post(std::move(callback)); }

 private:
  [[nodiscard]] bool may_run_here() const override { return true; }

  static constexpr std::ptrdiff_t max_waiting = 100'000;

  std::shared_ptr<local::Store> store_;
  std::atomic<std::ptrdiff_t> waiting_{0};
  local::WorkerPool loads_{"levee-load", 16};
  local::WorkerPool callbacks_{"levee-callback", local::callback_threads()};
};

}  // namespace

LocalCore::LocalCore(const StoreOptions& store_options, Space::Options space, Fetcher fetcher) {
  auto store = local::Store::make(store_options);
  space_ = &store->add_space(std::move(space));
  loader_ = std::make_shared<LocalLoader>(std::move(store), *space_, std::move(fetcher));
}

LocalCore& LocalCore::operator=(LocalCore&& other) noexcept {
  LocalCore replaced(std::move(other));
  std::swap(loader_, replaced.loader_);
  std::swap(space_, replaced.space_);
  return *this;
}

LocalCore::~LocalCore() {
  if (loader_) shut_down();
}

void LocalCore::shut_down() const { static_cast<LocalLoader&>(*loader_).shut_down(); }

Guard LocalCore::compute(NewEntry key, const std::function<Loaded(const Entry*)>& change) const {
  const std::uint64_t hash = space_->hash_of(*key);
  std::shared_ptr<Flight> flight;
  local::KeyEdit::apply(
      *space_, space_->key_of(*key, hash), space_->now(), [&](local::KeyEdit& edit) {
        flight = std::make_shared<Flight>(Flight::Kind::compute, std::move(key), hash, edit.stamp(),
                                          Guard(edit.usable_entry()));
        std::ignore = flight->start();
        edit.begin(*flight);
      });
  const Guard& current = flight->basis();
  try {
    return land(*space_, *flight, change(current ? &*current : nullptr)).entry;
  } catch (...) {
    abandon(*space_, *flight, {});
    throw;
  }
}

std::size_t LocalCore::capacity() const { return space_->store().pools.capacity(); }

void LocalCore::set_capacity(std::size_t capacity) const { space_->store().set_capacity(capacity); }

void LocalCore::clean_up() const { space_->store().sweeper.tidy(local::Sweeper::Effort::thorough); }

}  // namespace levee::detail

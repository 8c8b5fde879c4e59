#pragma once

#include <algorithm>
#include <array>
#include <coroutine>
#include <cstddef>
#include <memory>
#include <optional>
#include <ranges>
#include <type_traits>
#include <utility>
#include <vector>

#include <levee/detail/layout.hpp>
#include <levee/detail/loader.hpp>
#include <levee/result.hpp>

namespace levee::detail {

template <class R, class K>
concept KeysOf = std::ranges::forward_range<const R> &&
                 std::convertible_to<std::ranges::range_reference_t<const R>, KeyView<K>>;

/// A read of one key or many that may load. It takes the hits at once; its blocking, callback and
/// `co_await` forms differ only in how they wait for the rest.
template <class K, class V, class H, bool many>
class [[nodiscard]] Reading {
  using Entries = Layout<K, V, H>;

 public:
  using Answer = std::conditional_t<many, std::vector<Result<V>>, Result<V>>;

  Reading(std::shared_ptr<Loader> loader, KeyView<K> key, std::optional<Duration> timeout)
    requires(!many)
      : loader_(std::move(loader)), timeout_(timeout) {
    look_up(key, Entries::hash(key, loader_->space().seed()), loader_->space().now(), 0);
  }

  template <KeysOf<K> Keys>
  Reading(std::shared_ptr<Loader> loader, const Keys& keys, std::optional<Duration> timeout)
    requires(many)  // NOLINT(readability-redundant-parentheses): g++ 12 needs them
      : loader_(std::move(loader)), timeout_(timeout) {
    const Space& space = loader_->space();
    const Instant now = space.now();
    answer_.resize(static_cast<std::size_t>(std::ranges::distance(keys)));

    std::array<std::uint64_t, TableView::prefetch_group> hashes;
    auto key = std::ranges::begin(keys);
    for (std::size_t start = 0; start < answer_.size(); start += hashes.size()) {
      const std::size_t count = std::min(hashes.size(), answer_.size() - start);
      auto ahead = key;
      for (std::size_t i = 0; i < count; ++i, ++ahead) {
        hashes[i] = Entries::hash(*ahead, space.seed());
      }
      space.table().prefetch_entries(std::span(hashes).first(count));
      for (std::size_t i = 0; i < count; ++i, ++key) look_up(*key, hashes[i], now, start + i);
    }
  }

  /// The blocking read of one key, in which a hit builds no Reading. On a miss, `make_fetcher` may
  /// give a fetcher to use in place of the loader's.
  template <class... MakeFetcher>
  [[gnu::always_inline]] static Result<V> get(Loader& loader, Space& space, KeyView<K> key,
                                              std::optional<Duration> timeout,
                                              MakeFetcher... make_fetcher) {
    const Instant now = space.now();
    if (Guard hit = Entries::read(space, key, Entries::hash(key, space.seed()), now)) [[likely]] {
      return result_of(std::move(hit), Tier::local, now);
    }
    return load(loader, key, timeout, make_fetcher()...);
  }

  Answer wait() && {
    if (!await_ready()) take(loader_->wait(std::move(missed_), timeout_));
    return std::move(answer_);
  }

  /// Calls `callback(Answer)`: before returning if all were hits, else where the loader delivers,
  /// and there what it throws is ignored.
  template <class Callback>
  void then(Callback callback) && {
    if (await_ready()) {
      callback(std::move(answer_));
      return;
    }
    auto state =
        std::make_shared<std::pair<Reading, Callback>>(std::move(*this), std::move(callback));
    state->first.start([state] {
      try {
        state->second(std::move(state->first.answer_));
      } catch (...) {  // NOLINT(bugprone-empty-catch): a failed load must not end the process
      }
    });
  }

  [[nodiscard]] bool await_ready() const noexcept { return missed_.empty(); }
  void await_suspend(std::coroutine_handle<> coroutine) {
    start([coroutine] { coroutine.resume(); });
  }
  Answer await_resume() { return std::move(answer_); }

 private:
  [[gnu::always_inline]] static Result<V> result_of(Guard entry, Tier tier, Instant now,
                                                    bool is_stale = false) noexcept {
    const Duration age = entry->age(now);
    if (!entry->has_value()) return {{}, tier, age};
    const V& value = Entries::value(*entry);
    return {{std::move(entry), value}, tier, age, is_stale};
  }

  static Result<V> result_of(Outcome outcome, Instant now) noexcept {
    if (outcome.error) return Result<V>(std::move(outcome.error));
    if (!outcome.entry) return {{}, outcome.tier, Duration(0)};
    return result_of(std::move(outcome.entry), outcome.tier, now, outcome.is_stale);
  }

  [[gnu::noinline]] static Result<V> load(Loader& loader, KeyView<K> key,
                                          std::optional<Duration> timeout,
                                          const Fetcher& fetcher = {}) {
    std::vector<NewEntry> keys;
    keys.push_back(Entries::make(loader.space(), key));
    Outcome outcome = std::move(loader.wait(std::move(keys), timeout, fetcher).front());
    return result_of(std::move(outcome), loader.space().now());
  }

  Result<V>& result_at([[maybe_unused]] std::size_t position) {
    if constexpr (many) {
      return answer_[position];
    } else {
      return answer_;
    }
  }

  void look_up(KeyView<K> key, std::uint64_t hash, Instant now, std::size_t position) {
    if (Guard hit = Entries::read(loader_->space(), key, hash, now)) {
      result_at(position) = result_of(std::move(hit), Tier::local, now);
    } else {
      missed_.push_back(Entries::make(loader_->space(), key));
      positions_.push_back(position);
    }
  }

  void take(std::vector<Outcome> outcomes) {
    const Instant now = loader_->space().now();
    for (std::size_t i = 0; i < outcomes.size(); ++i) {
      result_at(positions_[i]) = result_of(std::move(outcomes[i]), now);
    }
  }

  void start(std::function<void()> resume) {
    // Once the read has joined, `resume` may run and destroy this object at any moment.
    const std::shared_ptr<Loader> loader = loader_;
    auto done = [this, &deliverer = *loader,
                 resume = std::move(resume)](std::vector<Outcome> outcomes) mutable {
      take(std::move(outcomes));
      deliverer.deliver(std::move(resume));
    };
    loader->dispatch(loader->join(std::move(missed_), {.timeout = timeout_}, std::move(done)));
  }

  std::shared_ptr<Loader> loader_;
  std::optional<Duration> timeout_;
  Answer answer_;
  std::vector<NewEntry> missed_;
  std::vector<std::size_t> positions_;
};

}  // namespace levee::detail

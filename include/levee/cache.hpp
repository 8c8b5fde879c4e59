#pragma once

#include <cstddef>
#include <initializer_list>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include <levee/clock.hpp>
#include <levee/detail/layout.hpp>
#include <levee/detail/node_cache.hpp>
#include <levee/detail/reading.hpp>
#include <levee/result.hpp>
#include <levee/stats.hpp>

namespace levee {

class Node;

/// One of a node's caches. Copies refer to the same cache, and any thread may use them.
///
/// A read's `timeout` is how long this reader waits; the load goes on for the others. With none,
/// the source's own `timeout` bounds the wait.
template <class K, class V>
class Cache {
  using Entries = detail::Layout<K, V>;
  using ReadingOne = detail::Reading<K, V, Hash, false>;
  using ReadingMany = detail::Reading<K, V, Hash, true>;

 public:
  /// A std::string key is passed as a string_view.
  using KeyView = detail::KeyView<K>;
  using Timeout = std::optional<Duration>;

  /// The cached answer, or else the source's.
  [[nodiscard, gnu::always_inline]] Result<V> get(KeyView key,
                                                  Timeout timeout = std::nullopt) const {
    return ReadingOne::get(*loader_, *space_, key, timeout);
  }

  /// One result per key, in order. The misses load together.
  template <detail::KeysOf<K> Keys = std::initializer_list<std::remove_cvref_t<KeyView>>>
  [[nodiscard]] std::vector<Result<V>> get_many(const Keys& keys,
                                                Timeout timeout = std::nullopt) const {
    return get_many_async(keys, timeout).wait();
  }

  /// `co_await` the return value, or call `.then(callback)` on it. A hit goes on at once on this
  /// thread, and a miss on the node's executor.
  ReadingOne get_async(KeyView key, Timeout timeout = std::nullopt) const {
    return {loader_, key, timeout};
  }

  template <detail::KeysOf<K> Keys = std::initializer_list<std::remove_cvref_t<KeyView>>>
  ReadingMany get_many_async(const Keys& keys, Timeout timeout = std::nullopt) const {
    return {loader_, keys, timeout};
  }

  /// Call it after the change is committed. Once it returns, no read that starts on this node gets
  /// the older value, from any tier or from a load that was already under way.
  Ack invalidate(KeyView key) const {
    if (!own().only_erases()) return invalidate_many({key});
    own().erase(Entries::ref(*space_, key));
    return Ack::done;
  }

  template <detail::KeysOf<K> Keys = std::initializer_list<std::remove_cvref_t<KeyView>>>
  Ack invalidate_many(const Keys& keys) const {
    std::vector<std::string> ids;
    ids.reserve(static_cast<std::size_t>(std::ranges::distance(keys)));

    for (const auto& each : keys) ids.push_back(id_of(each));
    return detail::await_ack(
        [&](detail::Acknowledge done) { own().invalidate(std::move(ids), std::move(done)); });
  }

  /// Invalidates every key, in constant time. With a `spread`, they go one by one over that period,
  /// so that they are not all loaded at once, and this returns when it ends.
  Ack clear(Duration spread = Duration(0)) const {
    return detail::await_ack(
        [&](detail::Acknowledge done) { own().clear(spread, std::move(done)); });
  }

  /// Reloads the `warm` keys, or without that setting all keys, behind the reads of the source's
  /// caches. It calls `on_progress` ten times a second until it returns. Throws OptionError if the
  /// cache cannot list its keys.
  Warming warm(const std::function<void(const Warming&)>& on_progress = {}) const {
    const std::shared_future<Warming> end = own().warm();
    while (end.wait_for(Duration(100)) != std::future_status::ready) {
      if (on_progress) on_progress(*health().warming);
    }
    return end.get();
  }

  /// Sets its mode on every node, until it is set to `off`. Throws OptionError for a level, and for
  /// a mode that would stop an essential cache.
  Ack degrade(Degrade to) const {
    return detail::await_ack([&](detail::Acknowledge done) { own().degrade(to, std::move(done)); });
  }

  /// For `Node::write`.
  [[nodiscard]] Key key(KeyView key) const {
    return {std::static_pointer_cast<detail::NodeCache>(loader_), id_of(key)};
  }

  [[nodiscard]] Stats stats() const { return space_->stats(); }
  [[nodiscard]] CacheHealth health() const { return own().health(); }
  /// The entries in memory, those of absent keys included, and their bytes.
  [[nodiscard]] std::size_t size() const { return space_->size(); }
  [[nodiscard]] std::size_t bytes() const { return space_->weight(); }

 private:
  friend Node;
  explicit Cache(std::shared_ptr<detail::Loader> loader)
      : loader_(std::move(loader)), space_(&loader_->space()) {}

  [[nodiscard]] detail::NodeCache& own() const noexcept {
    return static_cast<detail::NodeCache&>(*loader_);
  }
  [[nodiscard]] std::string id_of(KeyView key) const {
    return own().id_of(*Entries::make(*space_, key));
  }

  std::shared_ptr<detail::Loader> loader_;
  detail::Space* space_;
};

}  // namespace levee

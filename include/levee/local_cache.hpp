#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <levee/clock.hpp>
#include <levee/detail/app_loader.hpp>
#include <levee/detail/layout.hpp>
#include <levee/detail/local_core.hpp>
#include <levee/detail/reading.hpp>
#include <levee/error.hpp>
#include <levee/handle.hpp>
#include <levee/hash.hpp>
#include <levee/result.hpp>
#include <levee/stats.hpp>

namespace levee {

/// A number of bytes. It is a class only so that a cache which is not bounded by bytes never looks
/// inside V, which some types do not allow.
template <class K, class V>
struct ByteBound {
  ByteBound() = default;
  template <std::integral Count>
  ByteBound(Count count)
      : bytes(static_cast<std::size_t>(count)), weigh(&detail::Layout<K, V>::weigh_value) {}

  std::optional<std::size_t> bytes;
  void (*weigh)(detail::Entry&) = nullptr;
};

template <class K, class V>
struct LocalCacheOptions {
  using KeyView = detail::KeyView<K>;

  /// Set exactly one of the three bounds.
  std::optional<std::size_t> max_entries{};
  /// Counts keys, values (see heap_bytes.hpp) and the cache's own overhead.
  ByteBound<K, V> max_bytes{};
  /// Bounds the sum of `weigher` over all entries. A weight of zero counts as one.
  std::optional<std::size_t> max_weight{};
  std::function<std::size_t(KeyView, const V&)> weigher{};

  /// An entry ends at the first of: `ttl` after it was written, `idle_ttl` after it was last read
  /// or written, and the time that `ttl_by` gave when it was written.
  std::optional<Duration> ttl{};
  std::optional<Duration> idle_ttl{};
  std::function<Duration(KeyView, const V&)> ttl_by{};
  /// A read this long after the write still hits, and reloads the entry in the background.
  std::optional<Duration> refresh_after{};

  /// Called once for each value that leaves, with no lock held, on the thread that removed it or on
  /// the background thread. What it throws is ignored. Destroying the cache does not call it.
  std::function<void(KeyView, const V&, RemovalCause)> on_removal{};
  std::shared_ptr<const Clock> clock{};
};

/// A bounded in-process cache for any number of threads. A hit takes no lock and allocates nothing.
///
/// K needs `==` and a hash: levee::Hash, or an H like std::hash. A std::string key is passed and
/// shown as a string_view. V needs only to be movable.
template <class K, class V, class H = Hash>
class LocalCache {
  using Entries = detail::Layout<K, V, H>;
  using ReadingOne = detail::Reading<K, V, H, false>;
  using ReadingMany = detail::Reading<K, V, H, true>;
  using OwnedKey = std::remove_cvref_t<detail::KeyView<K>>;

 public:
  using Options = LocalCacheOptions<K, V>;
  using KeyView = detail::KeyView<K>;

  /// Throws OptionError.
  explicit LocalCache(Options options)
      : options_(checked(std::move(options), false)), core_(make_core({})) {}

  /// With a loader for `get_or_load` and `refresh_after`. It loads one key, returning a V or a
  /// std::optional<V>, or a vector of keys, returning a vector of those or a map.
  template <detail::LoadsValues<K, V> F>
  LocalCache(Options options, F loader)
      : options_(checked(std::move(options), true)),
        core_(make_core(detail::make_fetcher<K, V, H>(std::move(loader), keeper(options_)))) {}

  /// The value, if it is cached. Never waits for a load.
  [[nodiscard, gnu::always_inline]] Handle<V> get(KeyView key) const {
    detail::Space& space = core_.space();
    return handle_of(
        Entries::template read<true>(space, key, Entries::hash(key, space.seed()), space.latest()));
  }

  /// Like `get`, but counts for nothing: not in the statistics, for eviction or for `idle_ttl`.
  [[nodiscard]] Handle<V> peek(KeyView key) const {
    return handle_of(core_.space().peek(Entries::ref(core_.space(), key)));
  }

  /// Stores the value. A load of the key that is in flight will not overwrite it.
  void put(OwnedKey key, const V& value) { store(std::move(key), value); }
  void put(OwnedKey key, V&& value) { store(std::move(key), std::move(value)); }

  /// Returns whether there was a value. A load of the key that is in flight will not be stored.
  bool erase(KeyView key) { return core_.space().erase(Entries::ref(core_.space(), key)); }

  /// Erases everything, loads in flight included, in constant time.
  void clear() { core_.space().clear(); }

  /// Calls `change(const V* current)` once, with null if there is no value, while other writers of
  /// this key wait. It returns the new value, or std::nullopt to erase. If it throws, nothing
  /// changes.
  template <std::invocable<const V*> F>
  Handle<V> compute(KeyView key, F change) {
    detail::Space& space = core_.space();
    return handle_of(core_.compute(Entries::make(space, key), [&](const detail::Entry* current) {
      const V* value = current != nullptr ? std::addressof(Entries::value(*current)) : nullptr;
      return detail::keep_answer<V>(space, key, change(value), keeper(options_.get()));
    }));
  }

  /// The cached value, or else the loader's, which runs on this thread. Concurrent callers share
  /// one load.
  [[nodiscard]] Result<V> get_or_load(KeyView key) const {
    return ReadingOne::get(*core_.loader(), core_.space(), key, std::nullopt);
  }

  /// The same, through `load` in place of the cache's loader.
  template <detail::LoadsOne<K, V> F>
  [[nodiscard]] Result<V> get_or_load(KeyView key, F load) const {
    return ReadingOne::get(*core_.loader(), core_.space(), key, std::nullopt, [&] {
      return detail::make_fetcher<K, V, H>(std::move(load), keeper(options_.get()));
    });
  }

  template <std::invocable F>
    requires(!detail::LoadsOne<F, K, V>)
  [[nodiscard]] Result<V> get_or_load(KeyView key, F load) const {
    return get_or_load(key, [&load](const K& /*key*/) { return load(); });
  }

  /// One result per key, in order. A batch loader gets the misses together.
  template <detail::KeysOf<K> Keys = std::initializer_list<OwnedKey>>
  [[nodiscard]] std::vector<Result<V>> get_or_load_many(const Keys& keys) const {
    return get_or_load_many_async(keys).wait();
  }

  /// Loads on a thread of the cache's. `co_await` the return value, or call `.then(callback)`.
  ReadingOne get_or_load_async(KeyView key) const { return {core_.loader(), key, std::nullopt}; }

  template <detail::KeysOf<K> Keys = std::initializer_list<OwnedKey>>
  ReadingMany get_or_load_many_async(const Keys& keys) const {
    return {core_.loader(), keys, std::nullopt};
  }

  /// Keeps a cached key from eviction, also across writes, until it is unpinned, erased or expires.
  /// It still counts towards the bound. Both return whether the key is cached.
  bool pin(KeyView key) { return core_.space().set_pinned(Entries::ref(core_.space(), key), true); }
  bool unpin(KeyView key) {
    return core_.space().set_pinned(Entries::ref(core_.space(), key), false);
  }

  /// Calls `visit(key, value)`, with no lock held, once for each key that is cached throughout.
  template <std::invocable<KeyView, const V&> F>
  void for_each(F visit) const {
    core_.space().for_each(
        [&](const detail::Entry& entry) { visit(Entries::key(entry), Entries::value(entry)); });
  }

  /// The number of entries, with those that have expired but are not yet swept.
  [[nodiscard]] std::size_t size() const { return core_.space().size(); }
  /// Their total, in the bound's unit.
  [[nodiscard]] std::size_t weight() const { return core_.space().weight(); }
  [[nodiscard]] std::size_t capacity() const { return core_.capacity(); }
  /// Changes the bound, evicting what no longer fits before it returns.
  void set_capacity(std::size_t capacity) { core_.set_capacity(capacity); }

  [[nodiscard]] Stats stats() const { return core_.space().stats(); }

  /// Does now what the background thread does several times a second: removes expired and cleared
  /// entries and destroys the values that nobody holds.
  void clean_up() { core_.clean_up(); }

 private:
  friend struct detail::Inspector;

  [[gnu::always_inline]] static Handle<V> handle_of(detail::Guard entry) noexcept {
    if (!entry) return {};
    const V& value = Entries::value(*entry);
    return {std::move(entry), value};
  }

  /// Applies the weigher and `ttl_by` to a new entry, and returns its own limit on its lifetime.
  static Duration appraise(const Options& options, detail::Entry& entry) {
    if (options.max_bytes.bytes) options.max_bytes.weigh(entry);
    if (options.weigher) {
      entry.set_weight(
          std::max<std::size_t>(1, options.weigher(Entries::key(entry), Entries::value(entry))));
    }
    return options.ttl_by ? options.ttl_by(Entries::key(entry), Entries::value(entry))
                          : Duration::max();
  }

  template <class From>
  void store(OwnedKey&& key, From&& value) {
    detail::Space& space = core_.space();
    const std::uint64_t hash = Entries::hash(key, space.seed());
    space.table().prefetch_bucket_to_write(hash);
    detail::NewEntry entry = Entries::make(space, std::move(key), std::forward<From>(value));
    const Duration lifetime = appraise(*options_, *entry);
    space.put(std::move(entry), hash, lifetime);
  }

  /// Makes the entry for a loaded or computed value. `options` is a pointer, shared or plain.
  static auto keeper(auto options) {
    return [options = std::move(options)](detail::Space& space, KeyView key, V&& value) {
      detail::Loaded loaded{.entry = Entries::make(space, key, std::move(value))};
      loaded.lifetime = appraise(*options, *loaded.entry);
      return loaded;
    };
  }

  static std::shared_ptr<const Options> checked(Options options, bool has_loader) {
    const auto require = [](bool condition, const char* message) {
      if (!condition) throw OptionError(message);
    };
    require(int{options.max_entries.has_value()} + int{options.max_bytes.bytes.has_value()} +
                    int{options.max_weight.has_value()} ==
                1,
            "set exactly one of max_entries, max_bytes and max_weight");
    require(options.max_weight.has_value() == static_cast<bool>(options.weigher),
            "max_weight and weigher go together: set both or neither");
    require(has_loader || !options.refresh_after, "refresh_after needs a loader");
    for (const auto& span : {options.ttl, options.idle_ttl, options.refresh_after}) {
      require(!span || *span > Duration(0), "ttl, idle_ttl and refresh_after must be positive");
    }
    require(!options.refresh_after || !options.ttl || *options.refresh_after < *options.ttl,
            "refresh_after must be shorter than ttl, or entries expire before they refresh");
    return std::make_shared<const Options>(std::move(options));
  }

  detail::LocalCore make_core(detail::Fetcher fetcher) const {
    using detail::Unit;
    const Options& options = *options_;
    detail::Space::Options space{.type = &Entries::type(),
                                 .lifetimes = {.ttl = options.ttl.value_or(Duration::max()),
                                               .idle_ttl = options.idle_ttl,
                                               .refresh_after = options.refresh_after},
                                 .keeps_origin = static_cast<bool>(fetcher.fetch)};
    if (options.on_removal) {
      space.on_removal = [shared = options_](const detail::Entry& entry, RemovalCause cause) {
        shared->on_removal(Entries::key(entry), Entries::value(entry), cause);
      };
    }
    const Unit unit = options.max_entries       ? Unit::entries
                      : options.max_bytes.bytes ? Unit::bytes
                                                : Unit::weight;
    return {{.unit = unit,
             .capacity = options.max_entries.value_or(0) + options.max_bytes.bytes.value_or(0) +
                         options.max_weight.value_or(0),
             .clock = options.clock,
             .plain_entry_size = space.type->destroy == nullptr ? sizeof(K) + sizeof(V) : 0},
            std::move(space),
            std::move(fetcher)};
  }

  std::shared_ptr<const Options> options_;
  detail::LocalCore core_;
};

}  // namespace levee

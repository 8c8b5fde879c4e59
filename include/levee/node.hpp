#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <typeindex>
#include <utility>
#include <vector>

#include <levee/cache.hpp>
#include <levee/detail/app_loader.hpp>
#include <levee/detail/binding.hpp>
#include <levee/options.hpp>

namespace levee {

namespace engine {
class Engine;
}

/// A set of caches that share one budget of memory, and the sources behind them.
///
/// Adding or opening a cache waits, for up to 30 s, until its filter is built and it is warm.
///
/// Destroying a node waits for the loaders that are running and fails the reads that still wait. A
/// cache that outlives its node fails every miss.
class Node {
 public:
  /// Opens the sources and checks the caches against them. Throws OptionError, but not for a server
  /// that is down: that shows in `status`, and its caches are checked when it is back.
  explicit Node(NodeOptions options = {});
  /// Reads a levee.toml, of whose `[server]` table only `memory`, `state_dir` and `webhook` apply.
  /// Throws OptionError.
  static Node from_file(const std::filesystem::path& file);

  Node(Node&&) noexcept = default;
  Node& operator=(Node&& other) noexcept;
  ~Node();

  /// Adds a cache in front of the app's own loader, which runs on the source's threads, several
  /// calls at once. It loads one key, returning a V or a std::optional<V>, or a vector of keys,
  /// returning a vector of those or a map. What it throws fails the read.
  template <class K, class V, detail::LoadsValues<K, V> F>
  Cache<K, V> cache(const std::string& name, CacheOptions options, F loader,
                    Callbacks<K, V> callbacks = {}) {
    using Entries = detail::Layout<K, V>;
    const auto keep = [](detail::Space& space, detail::KeyView<K> key, V&& value) {
      return detail::Loaded{.entry = Entries::make_weighed(space, key, std::move(value))};
    };
    return Cache<K, V>(open(name, std::move(options), Entries::type(),
                            detail::make_loader_binding(std::move(callbacks)),
                            detail::make_fetcher<K, V, Hash>(std::move(loader), keep)));
  }

  /// Adds a cache of a `table`, a `query` or an HTTP source. K has an integer or a std::string for
  /// each placeholder, in a tuple if there are several. V is std::string for the row JSON, or has a
  /// Codec.
  template <class K, class V = std::string>
  Cache<K, V> cache(const std::string& name, CacheOptions options, Callbacks<K, V> callbacks = {}) {
    detail::Binding binding = detail::make_row_binding(std::move(callbacks));
    add(name, std::move(options), binding);
    return Cache<K, V>(
        open(name, typeid(Cache<K, V>), detail::Layout<K, V>::type(), std::move(binding)));
  }

  /// Opens such a cache that the node already has, always with the same K and V.
  template <class K, class V = std::string>
  Cache<K, V> cache(const std::string& name) {
    return Cache<K, V>(open(name, typeid(Cache<K, V>), detail::Layout<K, V>::type(),
                            detail::make_row_binding<K, V>()));
  }

  /// Invalidates the entries of all caches that have the tag, in constant time.
  Ack invalidate_tag(const std::string& tag) const;

  /// Fences the keys, calls `commit`, and invalidates them. Should this process die in between, no
  /// node serves their old values for more than `max_staleness` after the commit. If `commit`
  /// throws, its outcome is unknown, so the fence is left to lapse and the exception goes on.
  Written write(const std::vector<Key>& keys, const std::function<void()>& commit) const;

  [[nodiscard]] HotKeys hot_keys() const;

  /// How each source that has a URL is being followed, and then the group if there is one.
  [[nodiscard]] std::vector<SourceStatus> status() const;
  /// Of every source. A loader that names none has its own, by its cache's name.
  [[nodiscard]] std::vector<SourceHealth> health() const;
  /// Sets a source's lowest level, or the mode of its caches that are not essential, on every node
  /// until it is set to `off`. Throws OptionError if there is no such source.
  Ack degrade(const std::string& source, Degrade to) const;

 private:
  friend class Admin;

  void add(const std::string& name, CacheOptions options, const detail::Binding& binding);
  std::shared_ptr<detail::Loader> open(const std::string& name, CacheOptions options,
                                       const detail::EntryType& type, detail::Binding binding,
                                       detail::Fetcher fetcher);
  std::shared_ptr<detail::Loader> open(const std::string& name, std::type_index opened_as,
                                       const detail::EntryType& type, detail::Binding binding);

  std::shared_ptr<engine::Engine> engine_;
};

}  // namespace levee

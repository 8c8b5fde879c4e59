#pragma once

#include <functional>
#include <string>
#include <vector>

#include <levee/clock.hpp>
#include <levee/detail/layout.hpp>

namespace levee {

/// The settings of a node's cache that are the app's code. Each runs on any thread.
template <class K, class V>
struct Callbacks {
  using KeyView = detail::KeyView<K>;
  /// Calls `each` with every key, and lets through what that throws.
  using Keys = std::function<void(const std::function<void(KeyView)>& each)>;

  /// These two are called for each loaded value. What they throw fails its read.
  std::function<std::vector<std::string>(const V&)> tags{};
  std::function<Duration(KeyView, const V&)> ttl_by{};
  /// It must be quick, and must not use the node. If it throws, the read fails as it would have.
  std::function<V(KeyView)> fallback{};
  /// The keys that exist, for `bloom` and for warming them all.
  Keys all_keys{};
  /// The keys to warm.
  Keys warm{};
};

}  // namespace levee

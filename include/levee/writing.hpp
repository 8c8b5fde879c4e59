#pragma once

#include <cstdint>
#include <memory>
#include <string>

namespace levee {

namespace detail {
class NodeCache;
}

/// How far an invalidation has got. Either way, its own node has applied it.
enum class Ack : std::uint8_t {
  done,     ///< The group's log has it, or the node stands alone.
  pending,  ///< The log is out of reach. The node keeps trying for as long as it lives.
};

/// What became of a `Node::write`.
enum class [[nodiscard]] Written : std::uint8_t {
  committed,
  /// The commit was made, and its invalidation is pending. Its fence bounds staleness meanwhile.
  pending,
  /// No fence could be placed, so the commit was not called. Roll back.
  not_committed,
};

/// A key of one of a node's caches, as `Cache::key` gives it.
struct Key {
  std::shared_ptr<detail::NodeCache> cache;
  std::string id;
};

}  // namespace levee

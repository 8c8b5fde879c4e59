#include "shared/memcached/operations.hpp"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <utility>

#include "shared/items.hpp"

namespace levee::shared::memcached {
namespace {

enum class Change : std::uint8_t { made, not_wanted, failed };

/// Replaces what is under `key` for as long as that `is_wanted`. `stored` is the latest reading.
template <class Wanted>
Change change(Connection& connection, const std::string& key, Stored& stored, Wanted is_wanted,
              std::string_view bytes, Duration lifetime) {
  constexpr int max_tries = 8;
  for (int tries = 0; tries < max_tries; ++tries) {
    if (!is_wanted(stored.bytes)) return Change::not_wanted;
    const Connection::Outcome outcome = connection.replace(key, stored.version, bytes, lifetime);
    if (outcome == Connection::Outcome::replaced) return Change::made;
    if (outcome == Connection::Outcome::has_no_room) {
      // Others would wait for the lease that it was to replace.
      if (stored.version != 0) connection.replace(key, stored.version, "", lifetime);
      break;
    }
    stored = connection.read(key);
  }
  return Change::failed;
}

/// The mark comes first, so it is no later than the items.
template <class Requests, class KeyOf>
std::vector<Stored> read_after_mark(Connection& connection, const std::string& mark_key,
                                    const Requests& requests, KeyOf key_of) {
  std::vector<std::string> keys{mark_key};
  for (const auto& request : requests) keys.push_back(std::invoke(key_of, request));
  return connection.read(keys);
}

}  // namespace

std::vector<Found> get_items(Connection& connection, const std::string& mark_key,
                             const std::vector<std::string>& keys) {
  std::vector<Stored> stored = read_after_mark(connection, mark_key, keys, std::identity());
  std::vector<Found> found;
  for (std::size_t i = 1; i < stored.size(); ++i) {
    found.push_back({.item = std::move(stored[i].bytes), .mark = stored[0].bytes});
  }
  return found;
}

std::vector<Found> swap_items(Connection& connection, const std::string& mark_key,
                              const std::vector<coherence::Swap>& swaps) {
  std::vector<Stored> stored = read_after_mark(connection, mark_key, swaps, &coherence::Swap::key);
  std::vector<Found> found;
  for (const coherence::Swap& swap : swaps) {
    Stored& old = stored[found.size() + 1];
    const auto is_earlier_key = [&](const coherence::Swap& other) { return other.key == swap.key; };
    if (std::ranges::any_of(std::span(swaps).first(found.size()), is_earlier_key)) {
      old = connection.read(swap.key);
    }
    const auto is_expected = [&](std::string_view item) {
      return header_of(item) == swap.expected;
    };
    const Change result = change(connection, swap.key, old, is_expected, swap.item, swap.lifetime);
    if (result == Change::made) old.bytes = header_of(swap.item);
    found.push_back(result == Change::failed
                        ? Found{.has_failed = true}
                        : Found{.item = std::move(old.bytes), .mark = stored[0].bytes});
  }
  return found;
}

Found sweep_items(Connection& connection, const std::string& mark_key,
                  const coherence::Sweep& sweep) {
  constexpr std::size_t keys_per_read = 256;
  Stored mark;
  std::span rest(sweep.removals);
  do {
    const auto removals = rest.first(std::min(rest.size(), keys_per_read));
    rest = rest.subspan(removals.size());
    std::vector<Stored> stored =
        read_after_mark(connection, mark_key, removals, &coherence::Sweep::Removal::key);
    mark = std::move(stored[0]);
    if (mark.bytes != sweep.expected) return {.mark = std::move(mark.bytes)};
    for (std::size_t i = 0; i < removals.size(); ++i) {
      const auto must_go = [&](std::string_view item) {
        return is_outdated(item, sweep.lineage, removals[i].position);
      };
      if (change(connection, removals[i].key, stored[i + 1], must_go, "", {}) == Change::failed) {
        return {.has_failed = true};
      }
    }
  } while (!rest.empty());

  const auto is_expected = [&](std::string_view bytes) { return bytes == sweep.expected; };
  const Change result = change(connection, mark_key, mark, is_expected, sweep.mark, sweep.lifetime);
  if (result == Change::failed) return {.has_failed = true};
  return {.mark = result == Change::made ? sweep.mark : mark.bytes};
}

}  // namespace levee::shared::memcached

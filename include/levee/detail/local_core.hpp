#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

#include <levee/clock.hpp>
#include <levee/detail/loader.hpp>
#include <levee/detail/space.hpp>

namespace levee::detail {

/// Defined by the tests, to check a cache's internal invariants.
struct Inspector;

/// What a store's capacity counts.
enum class Unit : std::uint8_t { entries, bytes, weight };

struct StoreOptions {
  Unit unit = Unit::entries;
  std::size_t capacity = 0;
  std::shared_ptr<const Clock> clock{};
  /// The size of an entry if entries own no memory elsewhere; else zero.
  std::size_t plain_entry_size = 0;
};

/// The part of a LocalCache that does not depend on its types: a store with one space in it.
class LocalCore {
 public:
  LocalCore(const StoreOptions& store, Space::Options space, Fetcher fetcher);
  LocalCore(LocalCore&&) noexcept = default;
  LocalCore& operator=(LocalCore&& other) noexcept;
  ~LocalCore();

  [[nodiscard]] Space& space() const noexcept { return *space_; }
  [[nodiscard]] const std::shared_ptr<Loader>& loader() const noexcept { return loader_; }

  /// Replaces the value of `key` with what `change` makes of it, holding off the key's other
  /// writers meanwhile. Returns the new entry, if any.
  Guard compute(NewEntry key, const std::function<Loaded(const Entry* current)>& change) const;

  [[nodiscard]] std::size_t capacity() const;
  void set_capacity(std::size_t capacity) const;
  void clean_up() const;

  /// Waits for the loads that are running, fails the others, and ends all background work.
  void shut_down() const;

 private:
  std::shared_ptr<Loader> loader_;  // owns the store
  Space* space_;
};

}  // namespace levee::detail

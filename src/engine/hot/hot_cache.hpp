#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <levee/detail/loader.hpp>

#include "key/pattern.hpp"

namespace levee::engine {

struct Cache;

/// An open cache, whose keys are hot by their text: as its pattern spells them, or else as its
/// name, a colon and their id.
class HotCache {
 public:
  /// `room` is the most bytes that it could hold.
  HotCache(const Cache& cache, detail::Loader& loader, std::size_t room);

  [[nodiscard]] const Cache& cache() const { return cache_; }
  [[nodiscard]] detail::Loader& loader() const { return loader_; }
  [[nodiscard]] std::size_t room() const { return room_; }
  /// What all its keys start with.
  [[nodiscard]] const std::string& prefix() const { return prefix_; }

  /// Nothing if that is too long, or the pattern cannot spell it.
  [[nodiscard]] std::optional<std::string> text_of(const detail::Entry& key) const;
  /// Of the entry that has that hash, if there is one.
  [[nodiscard]] std::optional<std::string> text_of(std::uint64_t hash) const;
  /// Zero if there is none.
  [[nodiscard]] std::uint32_t weight_of(std::uint64_t hash) const;
  /// Nothing if it is no key of this cache.
  [[nodiscard]] std::optional<std::string> id_of(std::string_view text) const;

 private:
  [[nodiscard]] detail::Guard entry_of(std::uint64_t hash) const;

  const Cache& cache_;
  detail::Loader& loader_;
  std::size_t room_;
  std::optional<key::Pattern> pattern_;
  std::string prefix_;
};

}  // namespace levee::engine

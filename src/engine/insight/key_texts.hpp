#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "engine/cache.hpp"

namespace levee::engine {

/// The text of a key of the cache: as its pattern spells it, or else as its name, a colon and the
/// id.
std::string text_of(const Cache& cache, std::string_view id);

/// Finds the caches of keys that come as such text.
class KeyTexts {
 public:
  struct Found {
    const Cache* cache;
    std::string id;
  };

  explicit KeyTexts(const std::vector<const Cache*>& caches);

  /// Loaders' caches may have a pattern in common, so there may be several.
  [[nodiscard]] std::vector<Found> find(std::string_view text) const;

 private:
  struct Form {
    [[nodiscard]] std::optional<std::string> id_of(std::string_view text) const;

    const Cache* cache;
    std::optional<key::Pattern> pattern;
  };

  /// By the prefix of their keys.
  std::multimap<std::string, Form, std::less<>> forms_;
  std::set<std::size_t> prefix_sizes_;
};

}  // namespace levee::engine

#pragma once

#include <span>
#include <vector>

#include <levee/detail/binding.hpp>

#include "engine/big_values.hpp"
#include "engine/cache.hpp"
#include "engine/group/shared_tier.hpp"
#include "engine/tag_rules.hpp"

namespace levee::engine {

/// Decides how long each of a cache's answers is kept, under which tags, and in which tiers.
class Filler {
 public:
  /// `shared` is null if its entries are not.
  Filler(Cache& cache, detail::Binding binding, Group& group, SharedTier* shared);

  [[nodiscard]] bool has_tags() const { return !rules_.empty() || binding_.tags_of; }
  /// Whether a row's bytes must come with its entry.
  [[nodiscard]] bool needs_bytes() const {
    return shared_ != nullptr || rules_.member() || !cache_.options.ttl_by.column.empty();
  }

  [[nodiscard]] const detail::Binding& binding() const { return binding_; }
  [[nodiscard]] std::vector<BigValue> big_values() const { return big_values_.largest_first(); }

  /// A call to the source, with what must be noted before and after it.
  std::vector<detail::Loaded> fetch(const detail::Fetcher& fetcher,
                                    std::span<const detail::Entry* const> keys,
                                    const source::Cancelled& cancelled);
  /// Nothing if it cannot be decoded.
  [[nodiscard]] std::optional<detail::Loaded> decode(const detail::Entry& key,
                                                     const SharedTier::Hit& hit) const;
  /// These are as `Loader` has them.
  void prepare(local::Flight& flight);
  bool accept(local::Flight& flight, detail::Loaded& loaded);

 private:
  void describe(const detail::Entry& key, detail::Loaded& loaded) const;
  [[nodiscard]] Duration lifetime_of(const detail::Loaded& loaded) const;
  void mind_size(const local::Flight& flight, detail::Loaded& loaded);
  bool attach_tags(local::Flight& flight, detail::Loaded& loaded);
  [[nodiscard]] Duration life_under_fence() const;
  [[nodiscard]] Duration longest_life(bool has_value) const;

  Cache& cache_;
  detail::Binding binding_;
  Group& group_;
  SharedTier* shared_;
  TagRules rules_;
  BigValues big_values_;
};

}  // namespace levee::engine

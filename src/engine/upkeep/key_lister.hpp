#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <levee/detail/binding.hpp>

#include "source/table_scan.hpp"

namespace levee::engine {

struct Cache;

/// Lists an open cache's keys from whatever it was given: a callback, a list, a query or its table.
/// Each query waits for a permit in the background. The members throw if they cannot finish.
class KeyLister {
 public:
  using OnId = std::function<void(std::string_view id)>;

  KeyLister(const Cache& cache, const detail::Binding& binding);

  [[nodiscard]] bool knows_all_keys() const { return knows_all_keys_; }
  [[nodiscard]] bool has_warm_keys() const { return has_warm_keys_; }

  void list_all(const OnId& on_id) const;
  /// All of them, if none are named.
  void list_warm(const OnId& on_id) const;
  /// Of its table, if it has one.
  [[nodiscard]] std::optional<source::TableScan> table() const;

 private:
  void list_from(const detail::Binding::Keys& callback, const OnId& on_id) const;
  void list_from(const std::string& select, const OnId& on_id) const;
  /// False if an integer part is none.
  bool emit(key::Parts& parts, const OnId& on_id) const;

  const Cache& cache_;
  detail::Binding::Keys all_keys_;
  detail::Binding::Keys warm_;
  bool knows_all_keys_;
  bool has_warm_keys_;
  std::vector<bool> integer_parts_;
};

/// The id of a key of `warm`'s list. Throws OptionError if it does not fit the cache's pattern.
std::string id_of_listed(const Cache& cache, const std::string& key);

/// Tries a cache's queries of keys and its `ttl_by` on its database, and returns why it cannot have
/// the filter that it asks for, if so. Throws OptionError or source::Unreachable.
std::string check_key_sources(const Cache& cache);

/// Why a filter cannot tell the keys of these columns apart. Empty if it can.
std::string why_unfilterable(const std::vector<source::Column>& columns);

}  // namespace levee::engine

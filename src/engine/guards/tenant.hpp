#pragma once

#include <atomic>
#include <string>

#include <levee/detail/loader.hpp>
#include <levee/options.hpp>

#include "guard/adaptive_limit.hpp"
#include "guard/budget.hpp"
#include "guard/circuit.hpp"
#include "source/database.hpp"

namespace levee::engine {

/// An open cache, as the guards of its source know it.
struct Tenant {
  detail::Loader& loader;
  std::string name;
  Priority priority;
  /// Null for an app's loader.
  const source::Query* query;

  [[nodiscard]] std::size_t max_batch() const { return loader.max_batch(); }
  [[nodiscard]] bool reads_sets() const { return query == nullptr || query->reads_sets(); }
  /// A database tells a key's failure from its own.
  [[nodiscard]] bool may_fail_for_a_key() const {
    return query == nullptr || !query->takes_batches();
  }
  [[nodiscard]] guard::Rank rank() const {
    return priority == Priority::essential ? guard::Rank::essential
           : priority == Priority::normal  ? guard::Rank::normal
                                           : guard::Rank::low;
  }

  [[nodiscard]] detail::SharedError refusal(const std::string& why) const {
    return std::make_shared<Error>(ErrorCode::overloaded,
                                   "cache '" + name + "' is not loading: " + why);
  }

  /// Its own or its source's, or `off`.
  std::atomic<Degrade> mode{Degrade::off};

  /// The dispatcher's.
  guard::Baseline baseline{};
  /// The warden's.
  guard::Circuit circuit{};
  std::string last_failure{};
  /// That was its own fault, and says nothing of the source.
  bool is_misfit = false;
  Degrade own_mode = Degrade::off;
};

}  // namespace levee::engine

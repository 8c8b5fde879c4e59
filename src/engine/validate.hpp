#pragma once

#include <initializer_list>
#include <string>
#include <vector>

#include <levee/detail/binding.hpp>
#include <levee/error.hpp>
#include <levee/options.hpp>

#include "key/pattern.hpp"

// The ranges of settings, and the clashes within one table. Each throws OptionError naming the
// setting within that table.

namespace levee::engine {

inline constexpr const char* incomparable =
    "its values need a member operator== or, with a loader, a Codec";

void validate(const SharedOptions& shared);
void validate(const SourceOptions& source);
/// `source` is null if there is none of that name.
void validate_sql_cache(const CacheOptions& cache, const SourceOptions* source);
void validate_loader_cache(const CacheOptions& cache);
void validate_aside_cache(const CacheOptions& cache);

/// `parts` are the names of the key's.
void check_tags(const CacheOptions& cache, const std::vector<std::string>& parts);
/// Whether a loader's types can do what its settings and its node ask.
void check_codecs(const CacheOptions& cache, const std::vector<std::string>& parts,
                  const detail::Binding& binding, bool is_in_a_group);

int ways_to_warm(const CacheOptions& cache, const detail::Binding& binding);
bool can_list_all(const CacheOptions& cache, const detail::Binding& binding, bool has_parts);
/// Whether the settings that need a callback, a Codec or a list of keys have one.
void check_upkeep(const CacheOptions& cache, const detail::Binding& binding,
                  const key::Pattern* pattern);

/// It would otherwise show only when the source is down.
void check_fallback(const CacheOptions& cache, const detail::Binding& binding);

/// That `ttl` and `jitter` give.
Duration shortest_life(const CacheOptions& cache);
/// How old an entry may be for a scheduled refresh to leave it.
Duration refresh_leeway(const CacheOptions& cache);

/// Runs `check`, and adds to its OptionError the table, such as `cache` `user`, that it is about.
template <class Check>
decltype(auto) within(std::vector<std::string> table, const std::string& title, Check check) {
  try {
    return check();
  } catch (const OptionError& error) {
    table.insert(table.end(), error.setting().begin(), error.setting().end());
    throw OptionError(title + ": " + error.what(), std::move(table));
  }
}

template <class Check>
decltype(auto) within(const char* kind, const std::string& name, Check check) {
  return within(std::vector<std::string>{kind, name}, std::string(kind) + " '" + name + "'", check);
}

template <class Check>
decltype(auto) within(const char* table, Check check) {
  return within(std::vector<std::string>{table}, table, check);
}

}  // namespace levee::engine

#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <levee/detail/layout.hpp>
#include <levee/detail/loader.hpp>

// Turns the functions that apps write into the one kind of call that a Loader makes.

namespace levee::detail {

/// The most keys in one call of a batch loader, or one trip to a database.
inline constexpr std::size_t max_batch_keys = 256;

/// `V(const K&)`, or `std::optional<V>(const K&)` where a key can be absent.
template <class F, class K, class V>
concept LoadsOne = std::invocable<F&, const K&>;

/// Takes `const std::vector<K>&`, or a span. Returns a vector with an answer for each key in order,
/// or a map that leaves out the absent ones.
template <class F, class K, class V>
concept LoadsBatch = !LoadsOne<F, K, V> && std::invocable<F&, const std::vector<K>&>;

template <class F, class K, class V>
concept LoadsValues = LoadsOne<F, K, V> || LoadsBatch<F, K, V>;

/// `keep(space, key, value)` makes the Loaded for one value.
template <class V, class Key, class Answer, class Keep>
Loaded keep_answer(Space& space, const Key& key, Answer&& answer, const Keep& keep) {
  using Plain = std::remove_cvref_t<Answer>;
  if constexpr (std::same_as<Plain, std::nullopt_t>) {
    return {};
  } else if constexpr (is_instance_of<Plain, std::optional> && !std::same_as<Plain, V>) {
    return answer ? keep_answer<V>(space, key, *std::forward<Answer>(answer), keep) : Loaded{};
  } else {
    static_assert(std::convertible_to<Answer, V>, "the function must give the cache's value type");
    return keep(space, key, V(std::forward<Answer>(answer)));
  }
}

template <class K, class V, class H, LoadsValues<K, V> F, class Keep>
Fetcher make_fetcher(F function, Keep keep) {
  auto fetch = [load = std::make_shared<F>(std::move(function)), keep = std::move(keep)](
                   Space& space, std::span<const Entry* const> entries,
                   const std::function<bool()>& /*cancelled*/) {
    std::vector<K> keys;
    keys.reserve(entries.size());
    for (const Entry* entry : entries) keys.emplace_back(Layout<K, V, H>::key(*entry));

    std::vector<Loaded> loaded;
    if constexpr (LoadsOne<F, K, V>) {
      loaded.push_back(
          keep_answer<V>(space, keys[0], std::invoke(*load, std::as_const(keys[0])), keep));
    } else {
      auto answers = std::invoke(*load, std::as_const(keys));
      constexpr bool by_key = requires { typename decltype(answers)::mapped_type; };
      if (!by_key && answers.size() != keys.size()) {
        throw std::length_error("the loader gave " + std::to_string(answers.size()) +
                                " answers for " + std::to_string(keys.size()) + " keys");
      }
      loaded.resize(keys.size());
      for (std::size_t i = 0; i < keys.size(); ++i) {
        try {
          if constexpr (!by_key) {
            loaded[i] = keep_answer<V>(space, keys[i], std::move(answers[i]), keep);
          } else if (const auto answer = answers.find(keys[i]); answer != answers.end()) {
            loaded[i] = keep_answer<V>(space, keys[i], std::move(answer->second), keep);
          }
        } catch (...) {
          loaded[i].error = current_source_error();
        }
      }
    }
    return loaded;
  };
  return {.fetch = std::move(fetch), .max_batch = LoadsOne<F, K, V> ? 1 : max_batch_keys};
}

}  // namespace levee::detail

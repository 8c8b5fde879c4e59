#pragma once

#include <concepts>
#include <functional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include <levee/codec.hpp>
#include <levee/detail/layout.hpp>

namespace levee::detail {

/// How a cache's entries relate to the rows of a database.
struct RowBinding {
  /// For each placeholder, whether the key has an integer there.
  std::vector<bool> integer_parts;
  std::function<std::vector<std::string>(const Entry& key)> parts_of;
  std::function<NewEntry(Space&, const Entry& key, std::string_view json)> make_entry;
};

template <class Part>
std::string part_text(const Part& part) {
  if constexpr (std::integral<Part>) {
    return std::to_string(part);
  } else {
    static_assert(
        std::convertible_to<const Part&, std::string_view>,
        "the key of a SQL cache is an integer, a std::string, or a tuple or pair of those");
    return std::string(part);
  }
}

template <class K>
struct PartKinds {
  static std::vector<bool> integers() { return {std::integral<K>}; }
};
template <template <class...> class Tuple, class... Parts>
  requires TupleLike<Tuple<Parts...>>
struct PartKinds<Tuple<Parts...>> {
  static std::vector<bool> integers() { return {std::integral<Parts>...}; }
};

template <class K, class V>
RowBinding make_row_binding() {
  using Entries = Layout<K, V>;
  return {
      .integer_parts = PartKinds<K>::integers(),
      .parts_of = [](const Entry& entry) -> std::vector<std::string> {
        if constexpr (TupleLike<K>) {
          return std::apply(
              [](const auto&... parts) { return std::vector<std::string>{part_text(parts)...}; },
              Entries::key(entry));
        } else {
          return {part_text(Entries::key(entry))};
        }
      },
      .make_entry =
          [](Space& space, const Entry& key, std::string_view json) {
            return Entries::make_weighed(space, Entries::key(key), Codec<V>::decode(json));
          }};
}

}  // namespace levee::detail

#pragma once

#include <functional>
#include <string_view>

#include <levee/codec.hpp>
#include <levee/detail/key_binding.hpp>
#include <levee/detail/layout.hpp>

namespace levee::detail {

/// How a cache's entries relate to the rows of a database.
struct RowBinding {
  KeyBinding key;
  std::function<NewEntry(Space&, const Entry& key, std::string_view json)> make_entry;
};

template <class K, class V>
RowBinding make_row_binding() {
  static_assert(is_made_of_parts<K>,
                "the key of a SQL cache is an integer, a std::string, or a tuple or pair of those");
  using Entries = Layout<K, V>;
  return {.key = make_key_binding<K, V>(),
          .make_entry = [](Space& space, const Entry& key, std::string_view json) {
            return Entries::make_weighed(space, Entries::key(key), Codec<V>::decode(json));
          }};
}

}  // namespace levee::detail

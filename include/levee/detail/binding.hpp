#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <levee/codec.hpp>
#include <levee/detail/key_binding.hpp>
#include <levee/detail/layout.hpp>

namespace levee::detail {

/// How a cache's entries relate to bytes: a row's JSON, or what the shared tier has. A function is
/// null where the types do not allow it.
struct Binding {
  KeyBinding key;
  std::function<NewEntry(Space&, const Entry& key, std::string_view bytes)> make_entry{};
  /// These two are for an app's loader.
  std::function<std::string(const Entry&)> encode{};
  std::function<std::vector<std::string>(const Entry&)> tags_of{};
};

template <class K, class V>
NewEntry decode_entry(Space& space, const Entry& key, std::string_view bytes) {
  return Layout<K, V>::make_weighed(space, Layout<K, V>::key(key), Codec<V>::decode(bytes));
}

template <class K, class V>
Binding make_row_binding() {
  static_assert(is_made_of_parts<K>,
                "the key of a SQL cache is an integer, a std::string, or a tuple or pair of those");
  return {make_key_binding<K, V>(), decode_entry<K, V>};
}

template <class K, class V, class TagsOf>
Binding make_loader_binding(TagsOf tags_of) {
  using Entries = Layout<K, V>;
  Binding binding{make_key_binding<K, V>()};
  if constexpr (HasCodec<V>) {
    binding.make_entry = decode_entry<K, V>;
    binding.encode = [](const Entry& entry) -> std::string {
      return Codec<V>::encode(Entries::value(entry));
    };
  }
  if constexpr (!std::is_null_pointer_v<TagsOf>) {
    binding.tags_of = [tags_of =
                           std::move(tags_of)](const Entry& entry) -> std::vector<std::string> {
      return tags_of(Entries::value(entry));
    };
  }
  return binding;
}

}  // namespace levee::detail

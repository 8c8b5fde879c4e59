#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <levee/callbacks.hpp>
#include <levee/codec.hpp>
#include <levee/detail/key_binding.hpp>
#include <levee/detail/layout.hpp>

namespace levee::detail {

/// How a cache's entries relate to bytes, which are a row's JSON or what the shared tier has, and
/// to its `Callbacks`. A function is null where there is none, or the types do not allow it.
struct Binding {
  using Keys = std::function<void(Space&, const std::function<void(const Entry& key)>& each)>;

  KeyBinding key;
  std::function<NewEntry(Space&, const Entry& key, std::string_view bytes)> make_entry{};
  /// Throws if `make_entry` would.
  std::function<void(std::string_view bytes)> check_bytes{};
  /// For an app's loader.
  std::function<std::string(const Entry&)> encode{};
  /// For explaining and auditing.
  std::function<std::string(const Entry&)> show{};
  std::function<bool(const Entry&, const Entry&)> same_value{};

  std::function<std::vector<std::string>(const Entry&)> tags_of{};
  std::function<Duration(const Entry&)> ttl_by{};
  std::function<NewEntry(Space&, const Entry& key)> fallback{};
  Keys all_keys{};
  Keys warm{};
};

/// Containers claim an `==` even if their elements have none, so they are left out.
template <class V>
concept SurelyComparable = std::is_arithmetic_v<V> || std::same_as<V, std::string> ||
                           (std::is_aggregate_v<V> && requires(const V& value) {
                             { value.operator==(value) } -> std::same_as<bool>;
                           });

template <class K, class V>
void bind_decoding(Binding& binding) {
  binding.make_entry = [](Space& space, const Entry& key, std::string_view bytes) {
    return Layout<K, V>::make_weighed(space, Layout<K, V>::key(key), Codec<V>::decode(bytes));
  };
  binding.check_bytes = [](std::string_view bytes) { static_cast<void>(Codec<V>::decode(bytes)); };
}

template <class K, class V>
Binding::Keys bind_keys(typename Callbacks<K, V>::Keys keys) {
  if (!keys) return nullptr;
  return [keys = std::move(keys)](Space& space, const auto& each) {
    keys([&](KeyView<K> key) { each(*Layout<K, V>::make(space, key)); });
  };
}

template <class K, class V>
Binding bind_callbacks(Callbacks<K, V> callbacks) {
  using Entries = Layout<K, V>;
  Binding binding{.key = make_key_binding<K, V>(),
                  .all_keys = bind_keys<K, V>(std::move(callbacks.all_keys)),
                  .warm = bind_keys<K, V>(std::move(callbacks.warm))};
  if constexpr (SurelyComparable<V>) {
    binding.same_value = [](const Entry& one, const Entry& other) {
      return std::equal_to()(Entries::value(one), Entries::value(other));
    };
  }
  if constexpr (std::same_as<V, std::string>)
    binding.show = [](const Entry& entry) { return Entries::value(entry); };
  if (callbacks.tags) {
    binding.tags_of = [tags = std::move(callbacks.tags)](const Entry& entry) {
      return tags(Entries::value(entry));
    };
  }
  if (callbacks.ttl_by) {
    binding.ttl_by = [ttl_by = std::move(callbacks.ttl_by)](const Entry& entry) {
      return ttl_by(Entries::key(entry), Entries::value(entry));
    };
  }
  if (callbacks.fallback) {
    binding.fallback = [fallback = std::move(callbacks.fallback)](Space& space, const Entry& key) {
      return Entries::make_weighed(space, Entries::key(key), fallback(Entries::key(key)));
    };
  }
  return binding;
}

template <class K, class V>
Binding make_row_binding(Callbacks<K, V> callbacks = {}) {
  static_assert(is_made_of_parts<K>,
                "the key of a SQL cache is an integer, a std::string, or a tuple or pair of those");
  Binding binding = bind_callbacks(std::move(callbacks));
  bind_decoding<K, V>(binding);
  return binding;
}

template <class K, class V>
Binding make_loader_binding(Callbacks<K, V> callbacks) {
  Binding binding = bind_callbacks(std::move(callbacks));
  if constexpr (HasCodec<V>) {
    bind_decoding<K, V>(binding);
    binding.encode = [](const Entry& entry) -> std::string {
      return Codec<V>::encode(Layout<K, V>::value(entry));
    };
    binding.show = binding.encode;
    if (!binding.same_value) {
      binding.same_value = [encode = binding.encode](const Entry& one, const Entry& other) {
        return encode(one) == encode(other);
      };
    }
  }
  return binding;
}

}  // namespace levee::detail

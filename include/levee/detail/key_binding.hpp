#pragma once

#include <charconv>
#include <concepts>
#include <functional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include <levee/codec.hpp>
#include <levee/detail/layout.hpp>

namespace levee::detail {

/// How a cache's keys relate to the parts that its pattern names. A key with no such parts but a
/// Codec goes as one nameless part, its bytes. For any other, this is empty.
struct KeyBinding {
  /// For each placeholder, whether the key has an integer there.
  std::vector<bool> integer_parts{};
  std::function<std::vector<std::string>(const Entry& key)> parts_of{};
  /// Null if no key has those parts.
  std::function<NewEntry(Space&, const std::vector<std::string>& parts)> make_key{};
};

template <class T>
concept KeyPart = std::integral<T> || (std::convertible_to<const T&, std::string_view> &&
                                       std::constructible_from<T, const std::string&>);

template <class K>
inline constexpr bool is_made_of_parts = KeyPart<K>;
template <template <class...> class Tuple, class... Parts>
  requires TupleLike<Tuple<Parts...>>
inline constexpr bool is_made_of_parts<Tuple<Parts...>> = (KeyPart<Parts> && ...);

template <KeyPart Part>
std::string part_text(const Part& part) {
  if constexpr (std::integral<Part>) {
    return std::to_string(part);
  } else {
    return std::string(std::string_view(part));
  }
}

template <KeyPart Part>
bool read_part(const std::string& text, Part& part) {
  if constexpr (std::integral<Part>) {
    std::conditional_t<std::is_signed_v<Part>, long long, unsigned long long> number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    part = static_cast<Part>(number);
    return error == std::errc() && end == text.data() + text.size() && part == number;
  } else {
    part = Part(text);
    return true;
  }
}

/// Calls `visit` with each part of the key as an argument.
template <class Key, class Visit>
auto visit_parts(Key&& key, Visit visit) {
  if constexpr (TupleLike<std::remove_cvref_t<Key>>) {
    return std::apply(visit, key);
  } else {
    return visit(key);
  }
}

template <class K, class V>
KeyBinding make_key_binding() {
  using Entries = Layout<K, V>;
  if constexpr (!is_made_of_parts<K> && HasCodec<K>) {
    return {.parts_of =
                [](const Entry& entry) {
                  return std::vector<std::string>{Codec<K>::encode(Entries::key(entry))};
                },
            .make_key =
                [](Space& space, const std::vector<std::string>& texts) {
                  return Entries::make(space, Codec<K>::decode(texts.front()));
                }};
  } else if constexpr (!is_made_of_parts<K> || !std::default_initializable<K>) {
    return {};
  } else {
    return {.integer_parts = visit_parts(K{},
                                         []<class... Parts>(const Parts&...) {
                                           return std::vector<bool>{std::integral<Parts>...};
                                         }),
            .parts_of =
                [](const Entry& entry) {
                  return visit_parts(Entries::key(entry), [](const auto&... parts) {
                    return std::vector<std::string>{part_text(parts)...};
                  });
                },
            .make_key =
                [](Space& space, const std::vector<std::string>& texts) {
                  K key{};
                  auto text = texts.begin();
                  const bool exists = visit_parts(
                      key, [&](auto&... parts) { return (read_part(*text++, parts) && ...); });
                  return exists ? Entries::make(space, std::move(key)) : NewEntry();
                }};
  }
}

}  // namespace levee::detail

#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <new>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include <levee/detail/space.hpp>
#include <levee/hash.hpp>
#include <levee/heap_bytes.hpp>

namespace levee::detail {

/// Stands for text kept inside the entry's own block, so that reading it follows no pointer.
struct Text {};

/// How a key or a value of type T lies in an entry. Fields start on 8-byte boundaries.
template <class T>
struct Field {
  using View = const T&;
  static constexpr bool is_plain = std::is_trivially_copyable_v<T> && alignof(T) <= 8;

  static constexpr std::size_t size_for(View /*value*/) noexcept {
    return (sizeof(T) + 7) / 8 * 8 + (alignof(T) > 8 ? alignof(T) - 8 : 0);
  }
  static std::size_t owned_bytes(View value) { return levee::heap_bytes(value); }
  static bool equal(View a, View b) { return a == b; }

  template <class From>
  static void make(std::byte* field, From&& from) {
    ::new (static_cast<void*>(aligned(field))) T(std::forward<From>(from));
  }
  static View view(std::byte* field) noexcept {
    return *std::launder(reinterpret_cast<const T*>(aligned(field)));
  }
  static void destroy(std::byte* field) noexcept { std::destroy_at(std::addressof(view(field))); }

 private:
  static std::byte* aligned(std::byte* field) noexcept {
    if constexpr (alignof(T) <= 8) return field;
    return field + (-reinterpret_cast<std::uintptr_t>(field) & (alignof(T) - 1));
  }
};

template <>
struct Field<Text> {
  using View = std::string_view;
  static constexpr bool is_plain = true;

  static constexpr std::size_t size_for(View text) noexcept {
    return (sizeof(Length) + text.size() + 7) / 8 * 8;
  }
  static std::size_t owned_bytes(View /*text*/) noexcept { return 0; }

  /// Keys are short, and calling memcmp would cost more than comparing them.
  static bool equal(View a, View b) noexcept {
    const std::size_t size = b.size();
    if (a.size() != size) return false;
    const auto same_ends = [&]<std::size_t width>() {
      return std::memcmp(a.data(), b.data(), width) == 0 &&
             std::memcmp(a.data() + size - width, b.data() + size - width, width) == 0;
    };
    if (size > 32 || size < 4) return a == b;
    if (size >= 16) return same_ends.template operator()<16>();
    if (size >= 8) return same_ends.template operator()<8>();
    return same_ends.template operator()<4>();
  }

  static void make(std::byte* field, View text) {
    if (text.size() > UINT32_MAX) throw std::length_error("levee: a key or value passes 4 GiB");
    const auto length = static_cast<Length>(text.size());
    std::memcpy(field, &length, sizeof length);
    text.copy(reinterpret_cast<char*>(field + sizeof length), length);
  }
  static View view(std::byte* field) noexcept {
    Length length = 0;
    std::memcpy(&length, field, sizeof length);
    return {reinterpret_cast<const char*>(field + sizeof length), length};
  }
  static void destroy(std::byte* /*field*/) noexcept {}

 private:
  using Length = std::uint32_t;
};

template <class K>
using KeyField = Field<std::conditional_t<std::same_as<K, std::string>, Text, K>>;

/// How a key is passed in and shown: a string as a string_view.
template <class K>
using KeyView = typename KeyField<K>::View;

/// The typed edge of a space: the only code that knows what its keys and values are.
template <class K, class V, class H = Hash>
struct Layout {
  using Key = KeyField<K>;
  using Value = Field<V>;

  static KeyView<K> key(const Entry& entry) noexcept { return Key::view(entry.payload()); }
  static typename Value::View value(const Entry& entry) noexcept {
    return Value::view(value_field(entry));
  }

  static std::uint64_t hash(KeyView<K> key, std::uint64_t seed) {
    if constexpr (std::invocable<H, KeyView<K>, std::uint64_t>) {
      return H{}(key, seed);
    } else if constexpr (std::invocable<H, KeyView<K>>) {
      return hash_word(H{}(key), seed);
    } else {
      return hash_word(H{}(K(key)), seed);
    }
  }

  /// Refers to `key`, which must outlive the result.
  static KeyRef ref(const Space& space, const KeyView<K>& key, std::uint64_t hash) noexcept {
    return {hash, space.id(), std::addressof(key), [](const Entry& entry, const void* other) {
              return Key::equal(Layout::key(entry),
                                *static_cast<const std::remove_cvref_t<KeyView<K>>*>(other));
            }};
  }
  static KeyRef ref(const Space& space, const KeyView<K>& key) {
    return ref(space, key, hash(key, space.seed()));
  }

  template <bool alone = false>
  [[gnu::always_inline]] static Guard read(Space& space, const KeyView<K>& key, std::uint64_t hash,
                                           Instant latest) {
    return space.read<alone>(
        hash, latest, [&](const Entry& entry) { return Key::equal(Layout::key(entry), key); },
        [&] { return ref(space, key, hash); });
  }

  /// Makes an entry of a key and a value, or of a key alone.
  template <class FromKey, class... FromValue>
  static NewEntry make(Space& space, FromKey&& from_key, FromValue&&... from_value) {
    const std::size_t size = (Key::size_for(from_key) + ... + Value::size_for(from_value));
    Entry* entry = space.allocate(size, sizeof...(from_value) != 0);
    bool has_key = false;
    try {
      Key::make(entry->payload(), std::forward<FromKey>(from_key));
      has_key = true;
      (Value::make(value_field(*entry), std::forward<FromValue>(from_value)), ...);
    } catch (...) {
      if (has_key) Key::destroy(entry->payload());
      space.deallocate(entry, size);
      throw;
    }
    NewEntry made(entry, {&space});
    if (space.weighs_bytes()) made->set_weight(made->weight() + Key::owned_bytes(key(*made)));
    return made;
  }

  /// Adds to a new entry's byte weight what its value owns.
  static void weigh_value(Entry& entry) {
    entry.set_weight(entry.weight() + Value::owned_bytes(value(entry)));
  }

  /// Makes the entry for a value in a store that is bounded by bytes.
  static NewEntry make_weighed(Space& space, KeyView<K> key, V&& value) {
    NewEntry entry = make(space, key, std::move(value));
    weigh_value(*entry);
    return entry;
  }

  static const EntryType& type() noexcept {
    static constexpr EntryType type{
        .hash = [](const Entry& entry, std::uint64_t seed) { return hash(key(entry), seed); },
        .same_key =
            [](const Entry& entry, const void* other) {
              return Key::equal(key(entry), key(*static_cast<const Entry*>(other)));
            },
        .copy_key = key_copier(),
        .payload_size =
            [](const Entry& entry) noexcept {
              return Key::size_for(key(entry)) +
                     (entry.has_value() ? Value::size_for(value(entry)) : 0);
            },
        .destroy = Key::is_plain && Value::is_plain ? nullptr : &destroy,
    };
    return type;
  }

 private:
  static std::byte* value_field(const Entry& entry) noexcept {
    return entry.payload() + Key::size_for(key(entry));
  }

  static void destroy(Entry& entry) noexcept {
    if (entry.has_value()) Value::destroy(value_field(entry));
    Key::destroy(entry.payload());
  }

  static constexpr decltype(EntryType::copy_key) key_copier() {
    if constexpr (std::copy_constructible<K>) {
      return [](Space& space, const Entry& entry) { return make(space, key(entry)); };
    } else {
      return nullptr;
    }
  }
};

}  // namespace levee::detail

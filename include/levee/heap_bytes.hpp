#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <ranges>
#include <tuple>
#include <type_traits>
#include <variant>
#include <vector>

#include <levee/detail/fields.hpp>
#include <levee/hash.hpp>

namespace levee {
namespace detail {

template <class T, template <class...> class Template>
inline constexpr bool is_instance_of = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool is_instance_of<Template<Arguments...>, Template> = true;

/// A container, but not a type such as a JSON value or a path, whose elements are more of itself.
template <class T>
concept Container =
    std::ranges::forward_range<const T> && !std::same_as<std::ranges::range_value_t<const T>, T>;

/// What malloc takes for a block: a header, and rounding to 16 bytes.
constexpr std::size_t malloc_size(std::size_t bytes) {
  return bytes == 0 ? 0 : (bytes + 23) / 16 * 16;
}

template <Container T>
std::size_t storage_bytes(const T& container) {
  constexpr std::size_t element = sizeof(std::ranges::range_value_t<const T>);
  if constexpr (std::ranges::contiguous_range<const T> && requires { container.capacity(); }) {
    const void* data = std::ranges::data(container);
    const bool inside =
        !std::less<>()(data, static_cast<const void*>(std::addressof(container))) &&
        std::less<>()(data, static_cast<const void*>(std::addressof(container) + 1));
    return inside ? 0 : malloc_size(container.capacity() * element);
  } else {
    const auto count = static_cast<std::size_t>(std::ranges::distance(container));
    constexpr std::size_t links = 3 * sizeof(void*);
    return std::ranges::random_access_range<const T> ? malloc_size(count * element)
                                                     : count * malloc_size(element + links);
  }
}

/// `hops` limits how many pointers are followed in a row, since shared ones can form a cycle.
template <class T>
std::size_t heap_bytes(const T& value, int hops) {
  [[maybe_unused]] const auto sum = [hops](const auto&... parts) {
    return (std::size_t{0} + ... + detail::heap_bytes(parts, hops));
  };
  if constexpr (requires {
                  { value.heap_bytes() } -> std::convertible_to<std::size_t>;
                }) {
    return value.heap_bytes();
  } else if constexpr (std::is_trivially_destructible_v<T>) {  // NOLINT(bugprone-branch-clone)
    return 0;
  } else if constexpr (std::same_as<T, std::vector<bool>>) {
    return malloc_size(value.capacity() / 8);
  } else if constexpr (is_instance_of<T, std::optional>) {
    return value ? sum(*value) : 0;
  } else if constexpr (is_instance_of<T, std::variant>) {
    return value.valueless_by_exception() ? 0 : std::visit(sum, value);
  } else if constexpr (requires { sizeof(typename T::element_type), value == nullptr, *value; }) {
    if (value == nullptr || hops == 0) return 0;
    return malloc_size(sizeof(*value)) + detail::heap_bytes(*value, hops - 1);
  } else if constexpr (TupleLike<T> && !Container<T>) {
    return std::apply(sum, value);
  } else if constexpr (Container<T>) {
    const std::size_t storage = TupleLike<T> ? 0 : storage_bytes(value);
    if constexpr (std::is_trivially_destructible_v<std::ranges::range_value_t<const T>>) {
      return storage;
    } else {
      std::size_t bytes = storage;
      for (const auto& element : value) bytes += sum(element);
      return bytes;
    }
  } else if constexpr (PlainStruct<T>) {
    return apply_to_fields(value, sum);
  } else {
    return 0;
  }
}

}  // namespace detail

/// An estimate of the memory that `value` owns outside itself, which byte bounds count. It sees
/// into strings, containers, smart pointers, optionals, variants, tuples and plain structs of them.
/// Give any other class a member `std::size_t heap_bytes() const`.
template <class T>
std::size_t heap_bytes(const T& value) {
  return detail::heap_bytes(value, 4);
}

}  // namespace levee

#pragma once

#include <concepts>
#include <cstddef>
#include <type_traits>
#include <utility>

// Reaches the fields of a plain struct, by counting the initialisers that it takes.

namespace levee::detail {

inline constexpr std::size_t max_fields = 16;

template <std::size_t>
struct AnyField {
  template <class T>
  operator T() const;
};

template <class Derived>
struct AnyBase {
  template <class T>
    requires(std::is_base_of_v<T, Derived> && !std::same_as<T, Derived>)
  operator T() const;
};

template <class T, std::size_t... index>
constexpr bool takes_braces(std::index_sequence<index...>) {
  return requires { T{AnyField<index>{}...}; };
}

/// A field that AnyField cannot make, but that may be left out, would otherwise go uncounted.
template <class T, std::size_t... index>
constexpr bool has_field_after(std::index_sequence<index...>) {
  return requires { T{AnyField<index>{}..., {}}; };
}

template <class T, std::size_t... index>
constexpr bool takes_parentheses(std::index_sequence<index...>) {
  return requires { T(AnyField<index>{}...); };
}

template <class T, std::size_t count = max_fields + 1>
constexpr std::size_t count_fields() {
  if constexpr (count == 0 || takes_braces<T>(std::make_index_sequence<count>())) {
    return count;
  } else {
    return count_fields<T, count - 1>();
  }
}

/// An aggregate with no base class and no array among its fields. Braces count each element of an
/// array as a field, and parentheses refuse them.
template <class T>
concept PlainStruct = std::is_aggregate_v<T> && std::is_class_v<T> &&
                      !requires { T{AnyBase<T>{}}; } && count_fields<T>() > 0 &&
                      count_fields<T>() <= max_fields &&
                      !has_field_after<T>(std::make_index_sequence<count_fields<T>()>()) &&
                      (count_fields<T>() == 1 ||
                       takes_parentheses<T>(std::make_index_sequence<count_fields<T>()>()));

template <PlainStruct T, class Visit>
auto apply_to_fields(const T& value, Visit visit) {
#define LEVEE_FIELDS(count, ...)              \
  if constexpr (count_fields<T>() == count) { \
    const auto& [__VA_ARGS__] = value;        \
    return visit(__VA_ARGS__);                \
  }
  LEVEE_FIELDS(1, a)
  LEVEE_FIELDS(2, a, b)
  LEVEE_FIELDS(3, a, b, c)
  LEVEE_FIELDS(4, a, b, c, d)
  LEVEE_FIELDS(5, a, b, c, d, e)
  LEVEE_FIELDS(6, a, b, c, d, e, f)
  LEVEE_FIELDS(7, a, b, c, d, e, f, g)
  LEVEE_FIELDS(8, a, b, c, d, e, f, g, h)
  LEVEE_FIELDS(9, a, b, c, d, e, f, g, h, i)
  LEVEE_FIELDS(10, a, b, c, d, e, f, g, h, i, j)
  LEVEE_FIELDS(11, a, b, c, d, e, f, g, h, i, j, k)
  LEVEE_FIELDS(12, a, b, c, d, e, f, g, h, i, j, k, l)
  LEVEE_FIELDS(13, a, b, c, d, e, f, g, h, i, j, k, l, m)
  LEVEE_FIELDS(14, a, b, c, d, e, f, g, h, i, j, k, l, m, n)
  LEVEE_FIELDS(15, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o)
  LEVEE_FIELDS(16, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p)
#undef LEVEE_FIELDS
}

}  // namespace levee::detail

#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace levee::key {

/// What a key gives its placeholders, in order. An integer is in canonical decimal, of any size.
using Parts = std::vector<std::string>;

enum class PartType : std::uint8_t {
  text,     ///< `{name}`: anything but a colon
  integer,  ///< `{name:int}`: an optional minus and digits
  rest,     ///< `{name...}`: anything
};

struct Placeholder {
  std::string name;
  PartType type = PartType::text;
};

/// `-007` as `-7`. Nothing for text that is no integer.
std::optional<std::string> canonical_integer(std::string_view text);

/// The shape of a cache's keys, such as `orders:{user_id:int}`. `{{` and `}}` are literal braces.
/// A colon stands between any two placeholders, so a key splits in one way only.
class Pattern {
 public:
  /// Throws std::invalid_argument, saying what is wrong with `text`.
  explicit Pattern(std::string_view text);

  [[nodiscard]] const std::string& text() const { return text_; }
  /// The pattern with each placeholder's type shown, also where a column gave it.
  [[nodiscard]] std::string describe() const;
  /// The literal text before the first placeholder.
  [[nodiscard]] const std::string& prefix() const { return literals_.front(); }
  [[nodiscard]] std::span<const Placeholder> placeholders() const { return placeholders_; }

  /// Takes the same placeholders, some of which their columns have made integers.
  void take_types(std::vector<Placeholder> typed) { placeholders_ = std::move(typed); }

  /// If `key` matches, its id: what follows the prefix, in the one spelling that equal keys share.
  /// The id points into `key` or `scratch`.
  std::optional<std::string_view> match(std::string_view key, std::string& scratch) const;

  /// Splits an id that `match` returned.
  [[nodiscard]] Parts split(std::string_view id) const;

  /// The reverse. Nothing if no key has these parts.
  [[nodiscard]] std::optional<std::string> join(const Parts& parts) const;

  /// Whether some key matches both patterns.
  [[nodiscard]] bool overlaps(const Pattern& other) const;

 private:
  template <class Visit>
  bool for_each_part(std::string_view id, Visit visit) const;
  void add_placeholder(std::string_view spec);

  std::string text_;
  std::vector<std::string> literals_;  // one before each placeholder and one after the last
  std::vector<Placeholder> placeholders_;
};

}  // namespace levee::key

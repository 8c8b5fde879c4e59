#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "key/pattern.hpp"

namespace levee::engine {

/// A cache's `tags`, such as `team:{team_id}`.
class TagRules {
 public:
  /// `parts` are the names of the key's. Throws OptionError.
  TagRules(std::span<const std::string> rules, std::span<const std::string> parts);

  [[nodiscard]] bool empty() const { return rules_.empty(); }
  /// A name that is no part of the key, if there is one.
  [[nodiscard]] const std::optional<std::string>& member() const { return member_; }

  /// `json` is nothing for a key that is absent. A list of rows, or a member that is a list, gives
  /// a tag for each; null gives none. Throws std::runtime_error if the value lacks a member.
  [[nodiscard]] std::vector<std::string> tags_of(const key::Parts& parts,
                                                 std::optional<std::string_view> json) const;

 private:
  struct Piece {
    std::string literal;
    /// What follows it: a part of the key, a member, or at the end neither.
    std::optional<std::size_t> part{};
    std::string member{};
  };

  std::vector<std::vector<Piece>> rules_;
  std::optional<std::string> member_;
};

}  // namespace levee::engine

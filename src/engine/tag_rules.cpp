#include "engine/tag_rules.hpp"

#include <algorithm>
#include <stdexcept>

#include <fmt/format.h>
#include <levee/error.hpp>
#include <nlohmann/json.hpp>

#include "engine/exact_json.hpp"

namespace levee::engine {
namespace {

using Json = nlohmann::json;

std::vector<std::string> spellings_in(const Json& row, const std::string& member) {
  if (!row.contains(member))
    throw std::runtime_error(
        fmt::format("tags has {{{0}}}, but the value has no member '{0}'", member));
  const Json& value = row.at(member);
  std::vector<std::string> spellings;
  const auto add = [&](const Json& each) {
    if (each.is_structured())
      throw std::runtime_error(
          fmt::format("tags has {{{}}}, which is nested in the value", member));
    if (!each.is_null()) spellings.push_back(ExactJson::spelling_of(each));
  };
  value.is_array() ? void(std::ranges::for_each(value, add)) : add(value);
  return spellings;
}

}  // namespace

TagRules::TagRules(std::span<const std::string> rules, std::span<const std::string> parts) {
  for (std::string_view rule : rules) {
    const auto refusal = OptionError(
        fmt::format("'{}' is no tag; write one such as team:{{team_id}}", rule), {"tags"});
    if (rule.empty()) throw OptionError(refusal);
    std::vector<Piece>& pieces = rules_.emplace_back();
    for (std::size_t open = 0; (open = rule.find_first_of("{}")) != std::string_view::npos;) {
      const std::size_t close = rule.find_first_of("{}", open + 1);
      if (rule[open] != '{' || close == std::string_view::npos || rule[close] != '}' ||
          close == open + 1)
        throw OptionError(refusal);
      const std::string name(rule.substr(open + 1, close - open - 1));
      Piece& piece = pieces.emplace_back(std::string(rule.substr(0, open)));
      if (const auto part = std::ranges::find(parts, name); part != parts.end()) {
        piece.part = static_cast<std::size_t>(part - parts.begin());
      } else {
        member_ = piece.member = name;
      }
      rule.remove_prefix(close + 1);
    }
    pieces.emplace_back(std::string(rule));
  }
}

std::vector<std::string> TagRules::tags_of(const key::Parts& parts,
                                           std::optional<std::string_view> json) const {
  constexpr std::size_t most_from_one_row = 4096;
  std::optional<Json> value =
      member_ && json ? ExactJson::parse(*json) : std::optional(Json::array());
  if (!value) throw std::runtime_error("tags names a member of the value, which is not JSON");
  const Json rows = value->is_array() ? std::move(*value) : Json::array({std::move(*value)});

  std::vector<std::string> tags;
  const auto add_tags = [&](const std::vector<Piece>& rule, const Json& row) {
    std::vector<std::string> begun{""};
    for (const auto& [literal, part, member] : rule) {
      const auto fillings =
          member.empty() ? std::vector{part ? parts.at(*part) : ""} : spellings_in(row, member);
      if (begun.size() * fillings.size() > most_from_one_row)
        throw std::runtime_error("one row would have over 4096 tags");
      std::vector<std::string> longer;
      for (const std::string& start : begun) {
        for (const std::string& filling : fillings)
          longer.push_back(fmt::format("{}{}{}", start, literal, filling));
      }
      begun = std::move(longer);
    }
    std::ranges::move(begun, std::back_inserter(tags));
  };
  for (const std::vector<Piece>& rule : rules_) {
    if (std::ranges::all_of(rule, &std::string::empty, &Piece::member)) {
      add_tags(rule, {});
    } else {
      for (const Json& row : rows) add_tags(rule, row);
    }
  }
  return tags;
}

}  // namespace levee::engine

#include "key/pattern.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace levee::key {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// An integer's sign and its digits without leading zeros.
struct Integer {
  bool negative;
  std::string_view digits;
};

std::optional<Integer> read_integer(std::string_view text) {
  const bool negative = text.starts_with('-');
  text.remove_prefix(negative ? 1 : 0);
  if (text.empty()) return std::nullopt;
  std::size_t zeros = 0;
  while (zeros + 1 < text.size() && text[zeros] == '0') ++zeros;
  text.remove_prefix(zeros);
  for (const char c : text) {
    if (!is_digit(c)) return std::nullopt;
  }
  return Integer{negative && text != "0", text};
}

/// One step of a pattern read as a regular expression.
struct Step {
  enum class Accepts : std::uint8_t { literal, digit, no_colon, anything };

  Accepts accepts;
  char literal = 0;
  bool optional = false;
  bool repeats = false;

  [[nodiscard]] bool takes(char c) const {
    if (accepts == Accepts::literal) return c == literal;
    if (accepts == Accepts::digit) return is_digit(c);
    return accepts == Accepts::anything || c != ':';
  }

  [[nodiscard]] bool shares_a_character_with(const Step& other) const {
    if (accepts == Accepts::literal) return other.takes(literal);
    return other.accepts != Accepts::literal || takes(other.literal);
  }
};

std::vector<Step> steps_of(std::span<const std::string> literals,
                           std::span<const Placeholder> placeholders) {
  using enum Step::Accepts;
  std::vector<Step> steps;
  for (std::size_t i = 0; i < literals.size(); ++i) {
    for (const char c : literals[i]) steps.push_back({.accepts = literal, .literal = c});
    if (i == placeholders.size()) break;
    const PartType type = placeholders[i].type;
    if (type == PartType::integer) {
      steps.push_back({.accepts = literal, .literal = '-', .optional = true});
      steps.push_back({.accepts = digit});
      steps.push_back({.accepts = digit, .optional = true, .repeats = true});
    } else {
      steps.push_back({.accepts = type == PartType::rest ? anything : no_colon,
                       .optional = true,
                       .repeats = true});
    }
  }
  return steps;
}

}  // namespace

std::optional<std::string> canonical_integer(std::string_view text) {
  const auto integer = read_integer(text);
  if (!integer) return std::nullopt;
  return std::string(integer->negative ? "-" : "").append(integer->digits);
}

Pattern::Pattern(std::string_view text) : text_(text), literals_(1) {
  if (text.size() > 4096) throw std::invalid_argument("a pattern may have at most 4096 bytes");
  while (!text.empty()) {
    if (text.starts_with("{{") || text.starts_with("}}")) {
      literals_.back() += text.front();
      text.remove_prefix(2);
    } else if (text.front() == '{') {
      const std::size_t close = text.find_first_of("{}", 1);
      if (close == std::string_view::npos || text[close] != '}') {
        throw std::invalid_argument("a '{' is never closed; write '{{' for a literal one");
      }
      add_placeholder(text.substr(1, close - 1));
      text.remove_prefix(close + 1);
    } else if (text.front() == '}') {
      throw std::invalid_argument("a '}' closes nothing; write '}}' for a literal one");
    } else {
      literals_.back() += text.front();
      text.remove_prefix(1);
    }
  }
  if (text_.empty()) throw std::invalid_argument("the pattern is empty");
}

void Pattern::add_placeholder(std::string_view spec) {
  const std::string written = "{" + std::string(spec) + "}";
  PartType type = PartType::text;
  if (spec.ends_with("...")) {
    type = PartType::rest;
    spec.remove_suffix(3);
  } else if (spec.ends_with(":int")) {
    type = PartType::integer;
    spec.remove_suffix(4);
  }
  if (spec.empty() || spec.find(':') != std::string_view::npos) {
    throw std::invalid_argument(written + " is not a placeholder; write {name}, {name:int} or " +
                                "{name...}");
  }
  if (std::ranges::find(placeholders_, spec, &Placeholder::name) != placeholders_.end()) {
    throw std::invalid_argument(written + " appears twice");
  }
  if (!placeholders_.empty()) {
    const Placeholder& previous = placeholders_.back();
    if (previous.type == PartType::rest) {
      throw std::invalid_argument("{" + previous.name + "...} must be the last placeholder");
    }
    if (literals_.back().find(':') == std::string::npos) {
      throw std::invalid_argument("put a ':' between {" + previous.name + "} and " + written +
                                  ", so that a key splits in one way only");
    }
  }
  placeholders_.push_back({std::string(spec), type});
  literals_.emplace_back();
}

std::string Pattern::describe() const {
  std::string text = prefix();
  for (std::size_t i = 0; i < placeholders_.size(); ++i) {
    const auto& [name, type] = placeholders_[i];
    const char* suffix = type == PartType::integer ? ":int" : type == PartType::rest ? "..." : "";
    text += "{" + name + suffix + "}" + literals_[i + 1];
  }
  return text;
}

/// Calls `visit(index, part)` for each placeholder while it returns true and the literals fit.
template <class Visit>
bool Pattern::for_each_part(std::string_view id, Visit visit) const {
  for (std::size_t i = 0; i < placeholders_.size(); ++i) {
    const std::string& following = literals_[i + 1];
    const bool last = i + 1 == placeholders_.size();
    const std::size_t anchor = last ? id.size() : id.find(':');
    const std::size_t before_anchor = last ? following.size() : following.find(':');
    if (anchor == std::string_view::npos || anchor < before_anchor) return false;
    const std::string_view part = id.substr(0, anchor - before_anchor);
    id.remove_prefix(part.size());
    if (!id.starts_with(following) || !visit(i, part)) return false;
    id.remove_prefix(following.size());
  }
  return id.empty();
}

std::optional<std::string_view> Pattern::match(std::string_view key, std::string& scratch) const {
  if (!key.starts_with(prefix())) return std::nullopt;
  const std::string_view id = key.substr(prefix().size());

  // The usual pattern ends in its only placeholder, and the id is then a piece of the key.
  if (placeholders_.size() == 1 && literals_.back().empty()) {
    const PartType type = placeholders_.front().type;
    if (type == PartType::rest) return id;
    if (type == PartType::text) {
      return id.find(':') == std::string_view::npos ? std::optional(id) : std::nullopt;
    }
    const auto integer = read_integer(id);
    if (!integer) return std::nullopt;
    if (!integer->negative) return integer->digits;
  }

  scratch.clear();
  const bool matches = for_each_part(id, [&](std::size_t index, std::string_view part) {
    const PartType type = placeholders_[index].type;
    if (type == PartType::integer) {
      const auto integer = read_integer(part);
      if (!integer) return false;
      if (integer->negative) scratch += '-';
      part = integer->digits;
    }
    scratch.append(part).append(literals_[index + 1]);
    return type != PartType::text || part.find(':') == std::string_view::npos;
  });
  return matches ? std::optional<std::string_view>(scratch) : std::nullopt;
}

Parts Pattern::split(std::string_view id) const {
  Parts parts;
  for_each_part(id, [&](std::size_t, std::string_view part) {
    parts.emplace_back(part);
    return true;
  });
  return parts;
}

std::optional<std::string> Pattern::join(const Parts& parts) const {
  std::string key = prefix();
  for (std::size_t i = 0; i < placeholders_.size(); ++i) key += parts.at(i) + literals_[i + 1];
  std::string scratch;
  return std::optional<std::string>(match(key, scratch));
}

bool Pattern::overlaps(const Pattern& other) const {
  if (!prefix().starts_with(other.prefix()) && !other.prefix().starts_with(prefix())) return false;

  // Walks both expressions at once, over every pair of positions that some text can reach.
  const std::vector<Step> ours = steps_of(literals_, placeholders_);
  const std::vector<Step> theirs = steps_of(other.literals_, other.placeholders_);
  std::vector seen(ours.size() + 1, std::vector<bool>(theirs.size() + 1));
  std::vector<std::pair<std::size_t, std::size_t>> open{{0, 0}};
  while (!open.empty()) {
    const auto [i, j] = open.back();
    open.pop_back();
    if (seen[i][j]) continue;
    seen[i][j] = true;
    if (i == ours.size() && j == theirs.size()) return true;
    if (i < ours.size() && ours[i].optional) open.emplace_back(i + 1, j);
    if (j < theirs.size() && theirs[j].optional) open.emplace_back(i, j + 1);
    if (i < ours.size() && j < theirs.size() && ours[i].shares_a_character_with(theirs[j])) {
      open.emplace_back(ours[i].repeats ? i : i + 1, theirs[j].repeats ? j : j + 1);
    }
  }
  return false;
}

}  // namespace levee::key

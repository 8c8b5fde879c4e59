#include "engine/ttl_by.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include <fmt/format.h>

#include "engine/exact_json.hpp"
#include "text/numbers.hpp"

namespace levee::engine {

std::optional<Duration> lifetime_by(const TtlBy& rule, std::string_view json) {
  const auto misfit = [&](const char* why) {
    return std::runtime_error(fmt::format("ttl_by names '{}', {}", rule.column, why));
  };
  const auto row = ExactJson::parse(json);
  if (!row || !row->contains(rule.column)) throw misfit("which the value does not have");
  const ExactJson::Json& member = row->at(rule.column);
  if (member.is_null()) return std::nullopt;
  const std::string spelling = ExactJson::spelling_of(member);
  if (!rule.values.empty()) {
    const auto found = rule.values.find(spelling);
    return found == rule.values.end() ? std::nullopt : std::optional(found->second);
  }
  const double seconds = text::read_number<double>(spelling).value_or(NAN);
  if (std::isnan(seconds)) throw misfit("which is no number of seconds");
  return Duration(static_cast<Duration::rep>(std::clamp<double>(seconds * 1000, 0, detail::never)));
}

}  // namespace levee::engine

#include "admin/fields.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "admin/http.hpp"
#include "config/units.hpp"
#include "text/names.hpp"

namespace levee::admin {
namespace {

constexpr std::size_t longest_text = 8 << 10;

void require(bool holds, std::string_view name, std::string_view complaint) {
  if (!holds) throw Refusal(400, fmt::format("{} {}", name, complaint));
}

std::string checked_text(const Json& json, const char* name) {
  require(json.is_string(), name, "takes text");
  require(json.get_ref<const std::string&>().size() <= longest_text, name,
          "takes texts of at most 8192 bytes");
  return json.get<std::string>();
}

}  // namespace

Response Refusal::response() const { return {status_, text::dump({{"error", what()}})}; }

Fields::Fields(const std::string& body, std::initializer_list<std::string_view> known) {
  std::vector<std::string> seen;
  const auto check = [&](int depth, Json::parse_event_t event, const Json& parsed) {
    using enum Json::parse_event_t;
    require(depth == 0 || (event != object_start && depth <= 2), "the body",
            "is nested too deeply");
    if (event != key) return true;
    const std::string name = parsed.get<std::string>().substr(0, 100);
    require(std::ranges::count(known, name) > 0, "'" + name + "'",
            fmt::format("is not one of {}", fmt::join(known, ", ")));
    require(std::ranges::count(seen, name) == 0, name, "is given twice");
    seen.push_back(name);
    return true;
  };
  try {
    object_ = Json::parse(body, check);
  } catch (const Json::parse_error& error) {
    throw Refusal(400, fmt::format("the body is not JSON, at byte {}", error.byte));
  } catch (const Json::out_of_range&) {
    throw Refusal(400, "the body has a number that is too large");
  }
  require(object_.is_object(), "the body", "must be a JSON object");
}

const Json* Fields::find(const char* name) const {
  const auto found = object_.find(name);
  return found == object_.end() || found->is_null() ? nullptr : &*found;
}

std::optional<std::string> Fields::maybe_text(const char* name) const {
  const Json* const found = find(name);
  return found == nullptr ? std::nullopt : std::optional(checked_text(*found, name));
}

std::string Fields::text(const char* name) const {
  require(find(name) != nullptr, name, "is missing");
  return *maybe_text(name);
}

std::vector<std::string> Fields::texts(const char* name) const {
  std::vector<std::string> all;
  const Json* const found = find(name);
  if (found == nullptr) return all;
  require(found->is_array(), name, "takes a list");
  for (const Json& each : *found) all.push_back(checked_text(each, name));
  return all;
}

std::optional<std::size_t> Fields::count(const char* name) const {
  const Json* const found = find(name);
  if (found == nullptr) return std::nullopt;
  require(found->is_number_unsigned(), name, "takes a whole number that is not negative");
  return found->get<std::size_t>();
}

std::optional<Duration> Fields::duration(const char* name) const try {
  const std::optional<std::string> written = maybe_text(name);
  return written ? std::optional(config::parse_duration(*written)) : std::nullopt;
} catch (const std::invalid_argument& error) {
  throw Refusal(400, fmt::format("{}: {}", name, error.what()));
}

}  // namespace levee::admin

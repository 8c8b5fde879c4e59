#pragma once

#include <cstddef>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <levee/clock.hpp>

#include "text/json.hpp"

namespace levee::admin {

using text::Json;

/// The members of a request's body. Everything here throws Refusal, naming the one at fault.
class Fields {
 public:
  /// It may have only the `known` ones.
  Fields(const std::string& body, std::initializer_list<std::string_view> known);

  [[nodiscard]] std::optional<std::string> maybe_text(const char* name) const;
  [[nodiscard]] std::string text(const char* name) const;
  /// Empty if it is missing.
  [[nodiscard]] std::vector<std::string> texts(const char* name) const;
  [[nodiscard]] std::optional<std::size_t> count(const char* name) const;
  [[nodiscard]] std::optional<Duration> duration(const char* name) const;

 private:
  /// Null if it is missing or null.
  [[nodiscard]] const Json* find(const char* name) const;

  Json object_;
};

}  // namespace levee::admin

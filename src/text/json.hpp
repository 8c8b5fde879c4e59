#pragma once

#include <string>

#include <nlohmann/json.hpp>

namespace levee::text {

using Json = nlohmann::json;

/// Bytes that are no UTF-8 become U+FFFD.
inline std::string dump(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

/// For a terminal, which some other characters would drive.
inline std::string dump_in_ascii(const Json& json) {
  return json.dump(-1, ' ', true, Json::error_handler_t::replace);
}

}  // namespace levee::text

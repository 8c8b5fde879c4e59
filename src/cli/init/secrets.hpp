#pragma once

#include <string_view>

namespace levee::cli {

/// Whether a column's name, such as `password_hash` or `apiKey`, suggests that it holds a secret.
bool looks_secret(std::string_view column);

}  // namespace levee::cli

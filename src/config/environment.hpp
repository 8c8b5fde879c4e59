#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace levee::config {

enum class Secrecy : std::uint8_t { open, secret };

/// Replaces each `${NAME}` with that variable's value and each `$${` with `${`. Throws
/// std::invalid_argument, which quotes no piece of a secret.
std::string expand(std::string_view text, Secrecy secrecy = Secrecy::open);

/// The text that `expand` turns into `literal`.
std::string escape(std::string_view literal);

}  // namespace levee::config

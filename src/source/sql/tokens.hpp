#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace levee::source::sql {

enum class Dialect : std::uint8_t { postgres, mysql };

struct Token {
  enum class Kind : std::uint8_t { word, quoted_name, literal, parameter, symbol };

  Kind kind;
  /// As written.
  std::string_view text;
  /// A name without its quotes or colon. Empty for a parameter that has only a position.
  std::string name{};

  [[nodiscard]] bool is_name() const { return kind == Kind::word || kind == Kind::quoted_name; }
  /// Whether it is this symbol, or this keyword, which is given in lower case.
  [[nodiscard]] bool is(std::string_view spelling) const;
};

/// Splits any text into tokens, leaving out comments. What is never closed runs to the end.
std::vector<Token> tokenize(std::string_view sql, Dialect dialect);

}  // namespace levee::source::sql

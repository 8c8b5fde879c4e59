#include "source/sql/tokens.hpp"

#include <algorithm>
#include <cstddef>

#include "text/names.hpp"

namespace levee::source::sql {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool begins_a_word(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' ||
         static_cast<unsigned char>(c) >= 0x80;
}

bool is_in_word(char c) { return begins_a_word(c) || is_digit(c) || c == '$'; }

class Scanner {
 public:
  Scanner(std::string_view sql, Dialect dialect)
      : sql_(sql), is_mysql_(dialect == Dialect::mysql) {}

  std::vector<Token> scan() {
    std::vector<Token> tokens;
    while (at_ < sql_.size()) {
      if (skip_blank()) continue;
      const std::size_t start = at_;
      Token& token = tokens.emplace_back(next());
      token.text = sql_.substr(start, at_ - start);
    }
    return tokens;
  }

 private:
  using enum Token::Kind;

  [[nodiscard]] char peek(std::size_t ahead = 0) const {
    return at_ + ahead < sql_.size() ? sql_[at_ + ahead] : '\0';
  }

  bool take(std::string_view text) {
    if (!sql_.substr(at_).starts_with(text)) return false;
    at_ += text.size();
    return true;
  }

  std::string take_while(bool (*fits)(char)) {
    const std::size_t start = at_;
    while (fits(peek())) ++at_;
    return std::string(sql_.substr(start, at_ - start));
  }

  void skip_past(std::string_view end) {
    const std::size_t found = sql_.find(end, at_);
    at_ = found == std::string_view::npos ? sql_.size() : found + end.size();
  }

  bool skip_blank() {
    const auto is_blank = [](char c) { return static_cast<unsigned char>(c) <= ' '; };
    if (is_blank(peek())) {
      ++at_;
    } else if ((peek() == '-' && peek(1) == '-' && (!is_mysql_ || is_blank(peek(2)))) ||
               (is_mysql_ && peek() == '#')) {
      skip_past("\n");
    } else if (is_mysql_ && (take("/*!") || take("/*M!"))) {
      take_while(is_digit);  // the server runs what is in such a comment
      is_in_versioned_comment_ = true;
    } else if (is_in_versioned_comment_ && take("*/")) {
      is_in_versioned_comment_ = false;
    } else if (take("/*")) {
      for (std::size_t depth = 1; depth > 0 && at_ < sql_.size();) {
        if (take("*/")) {
          --depth;
        } else if (!is_mysql_ && take("/*")) {
          ++depth;
        } else {
          ++at_;
        }
      }
    } else {
      return false;
    }
    return true;
  }

  std::string take_quoted(bool has_backslashes) {
    const char mark = sql_[at_++];
    std::string content;
    while (at_ < sql_.size()) {
      const char c = sql_[at_++];
      if (c == mark && peek() != mark) break;
      const bool escapes = (c == mark || (c == '\\' && has_backslashes)) && at_ < sql_.size();
      content += escapes ? sql_[at_++] : c;
    }
    return content;
  }

  Token take_dollar() {
    const std::size_t start = at_++;
    if (!take_while(is_digit).empty()) return {parameter, {}};
    take_while([](char c) { return c != '$' && is_in_word(c); });
    if (!take("$")) return {symbol, {}};
    skip_past(sql_.substr(start, at_ - start));
    return {literal, {}};
  }

  Token next() {
    const char c = peek();
    if (c == '\'') return {literal, {}, take_quoted(is_mysql_)};
    if (!is_mysql_ && (c == 'e' || c == 'E') && peek(1) == '\'') {
      ++at_;
      return {literal, {}, take_quoted(true)};
    }
    // Whether MySQL takes "x" for a name or a string depends on its sql_mode.
    if (c == '"' || (is_mysql_ && c == '`'))
      return {quoted_name, {}, take_quoted(is_mysql_ && c == '"')};
    if (!is_mysql_ && c == '$') return take_dollar();
    if (is_in_word(c)) {
      std::string name = take_while(is_in_word);
      return {std::ranges::all_of(name, is_digit) ? literal : word, {}, std::move(name)};
    }
    if (take("::")) return {symbol, {}};
    // In a slice such as a[1:n] the colon follows a value.
    const bool follows_a_value = at_ > 0 && is_in_word(sql_[at_ - 1]);
    ++at_;
    if (c == ':' && begins_a_word(peek()) && !follows_a_value) {
      return {parameter, {}, take_while(is_in_word)};
    }
    return {is_mysql_ && c == '?' ? parameter : symbol, {}};
  }

  std::string_view sql_;
  bool is_mysql_;
  std::size_t at_ = 0;
  bool is_in_versioned_comment_ = false;
};

}  // namespace

bool Token::is(std::string_view spelling) const {
  if (kind == Kind::symbol) return text == spelling;
  return kind == Kind::word && text.size() == spelling.size() && text::lower(text) == spelling;
}

std::vector<Token> tokenize(std::string_view sql, Dialect dialect) {
  return Scanner(sql, dialect).scan();
}

}  // namespace levee::source::sql

#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "source/sql/tokens.hpp"
#include "source/table.hpp"

namespace levee::source::sql {

/// What can be told of a query from its text, which must outlive this. Where the text leaves a
/// doubt, each member errs towards more tables and more columns.
class Select {
 public:
  /// A name where a table can stand.
  struct Mention {
    std::string schema;
    std::string name;
    std::string alias{};
    /// Its tokens, alias included.
    std::size_t first = 0;
    std::size_t end = 0;
  };

  Select(std::string_view sql, Dialect dialect);

  /// Throws OptionError naming {"query"} unless it is one statement that only reads.
  void require_reading() const;

  /// Each use of a parameter, in order.
  [[nodiscard]] std::vector<std::string> parameters() const;
  /// The statement, with `markers` in place of those.
  [[nodiscard]] std::string with(std::span<const std::string> markers) const;

  [[nodiscard]] const std::vector<Mention>& mentions() const { return mentions_; }
  /// The names that are followed by a bracket, in lower case.
  [[nodiscard]] std::set<std::string> calls() const;
  /// Whether a chain of `=` leads from a parameter to a column of that name.
  [[nodiscard]] bool equates(const std::string& parameter, const std::string& column) const;
  /// Nothing if it may use them all.
  [[nodiscard]] std::optional<std::vector<std::string>> columns_used(const Table& table) const;

 private:
  /// Past either end there is a token that is nothing.
  [[nodiscard]] const Token& at(std::size_t index) const;
  void find_mentions(bool is_mysql);
  std::size_t add_mention(std::size_t first);
  [[nodiscard]] bool takes_whole_rows() const;

  std::vector<Token> tokens_;
  std::vector<Mention> mentions_;
};

}  // namespace levee::source::sql

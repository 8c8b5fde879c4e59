#include "source/sql/select.hpp"

#include <algorithm>
#include <initializer_list>

#include <levee/error.hpp>

#include "text/names.hpp"

namespace levee::source::sql {
namespace {

bool is_one_of(const Token& token, std::initializer_list<std::string_view> spellings) {
  return std::ranges::any_of(spellings, [&](std::string_view each) { return token.is(each); });
}

/// Each is reserved in every dialect, so none can be a column or an alias.
bool ends_from_clause(const Token& token) {
  return is_one_of(token, {"select", "where", "having", "limit", "union"});
}

bool may_be_alias(const Token& token) {
  return token.is_name() && !ends_from_clause(token) &&
         !is_one_of(token, {"on", "using", "join", "straight_join", "inner", "left", "right",
                            "cross", "natural", "group", "order", "for"});
}

}  // namespace

Select::Select(std::string_view sql, Dialect dialect) : tokens_(tokenize(sql, dialect)) {
  while (!tokens_.empty() && tokens_.back().is(";")) tokens_.pop_back();
  find_mentions(dialect == Dialect::mysql);
}

const Token& Select::at(std::size_t index) const {
  static const Token nothing{Token::Kind::symbol, ""};
  return index < tokens_.size() ? tokens_[index] : nothing;
}

void Select::require_reading() const {
  bool reads = is_one_of(at(0), {"select", "with", "values", "table", "("});
  for (std::size_t i = 0; i < tokens_.size(); ++i) {
    if (at(i).is(";")) throw OptionError("the query must be one statement", {"query"});
    const bool begins_a_write = is_one_of(at(i - 1), {"(", ")"}) && at(i + 1).is_name() &&
                                is_one_of(at(i), {"update", "delete"});
    const bool locks =
        is_one_of(at(i - 1), {"for", "key", "in"}) && is_one_of(at(i), {"update", "share"});
    if (begins_a_write || locks || (at(i).is("into") && !at(i - 1).is("."))) reads = false;
  }
  if (!reads)
    throw OptionError("the query must be a SELECT that writes and locks nothing", {"query"});
}

std::vector<std::string> Select::parameters() const {
  std::vector<std::string> names;
  for (const Token& token : tokens_) {
    if (token.kind == Token::Kind::parameter) names.push_back(token.name);
  }
  return names;
}

std::string Select::with(std::span<const std::string> markers) const {
  std::string sql;
  const char* copied = at(0).text.data();
  for (const Token& token : tokens_) {
    sql.append(copied, std::to_address(token.text.begin()));
    copied = token.text.data() + token.text.size();
    if (token.kind == Token::Kind::parameter) {
      sql += markers.front();
      markers = markers.subspan(1);
    } else {
      sql += token.text;
    }
  }
  return sql;
}

void Select::find_mentions(bool is_mysql) {
  std::vector<bool> is_in_from{false};  // for each open bracket
  std::vector<bool> is_in_call{false};
  bool expects_table = false;
  for (std::size_t i = 0; i < tokens_.size(); ++i) {
    const Token& token = at(i);
    if (at(i - 1).is(".") || (token.is("from") && is_in_call.back())) continue;
    if (is_one_of(token, {"from", "join", "straight_join", "table"})) {
      is_in_from.back() = expects_table = true;
    } else if (token.is("(")) {
      is_in_from.push_back(expects_table);
      is_in_call.push_back(is_one_of(at(i - 1), {"extract", "trim", "substring", "substr"}));
    } else if (token.is(")")) {
      if (is_in_from.size() > 1) is_in_from.pop_back();
      if (is_in_call.size() > 1) is_in_call.pop_back();
      expects_table = false;
    } else if (token.is(",")) {
      expects_table = is_in_from.back();
    } else if (ends_from_clause(token) ||
               (is_one_of(token, {"group", "order"}) && !at(i - 1).is("for"))) {
      is_in_from.back() = expects_table = false;
    } else if (expects_table && token.is_name()) {
      expects_table =
          at(i - 1).is("{") || (token.is(is_mysql ? "lateral" : "only") && !at(i + 1).is(","));
      if (!expects_table) i = add_mention(i) - 1;
    } else if (!token.is("{")) {
      expects_table = false;
    }
  }
}

std::size_t Select::add_mention(std::size_t first) {
  Mention mention{.schema = "", .name = at(first).name, .first = first, .end = first + 1};
  for (; at(mention.end).is(".") && at(mention.end + 1).is_name(); mention.end += 2) {
    mention.schema = std::exchange(mention.name, at(mention.end + 1).name);
  }
  if (at(mention.end).is("as")) ++mention.end;
  if (may_be_alias(at(mention.end))) mention.alias = at(mention.end++).name;
  return mentions_.emplace_back(std::move(mention)).end;
}

std::set<std::string> Select::calls() const {
  std::set<std::string> names;
  for (std::size_t i = 0; i < tokens_.size(); ++i) {
    if (at(i).is_name() && at(i + 1).is("(")) names.insert(text::lower(at(i).name));
  }
  return names;
}

bool Select::equates(const std::string& parameter, const std::string& column) const {
  const auto term = [&](std::size_t i) {
    return at(i).kind == Token::Kind::parameter ? ":" + at(i).name : text::lower(at(i).name);
  };
  std::set<std::string> equal{":" + parameter};
  for (std::size_t known = 0; std::exchange(known, equal.size()) != equal.size();) {
    for (std::size_t i = 0; i < tokens_.size(); ++i) {
      if (!at(i).is("=")) continue;
      std::size_t right = i + 1;
      while (at(right + 1).is(".")) right += 2;
      const std::size_t left = at(i - 2).is("::") ? i - 3 : i - 1;
      if (equal.contains(term(left)) || equal.contains(term(right)))
        equal.insert({term(left), term(right)});
    }
  }
  return equal.contains(text::lower(column));
}

bool Select::takes_whole_rows() const {
  for (std::size_t i = 0; i < tokens_.size(); ++i) {
    const bool is_count = at(i - 1).is("(") && at(i + 1).is(")");
    const bool multiplies = at(i + 1).kind != Token::Kind::symbol && !at(i + 1).is("from") &&
                            !at(i - 1).is(".") && !at(i - 1).is("select");
    if (at(i).is("*") && !is_count && !multiplies) return true;
    // PostgreSQL's own columns change with any other.
    if (is_one_of(at(i), {"natural", "table", "xmin", "xmax", "ctid", "cmin", "cmax"})) return true;
  }
  // A join in brackets may have an alias, which stands for the rows of all its tables.
  return std::ranges::any_of(mentions_,
                             [&](const Mention& mention) { return at(mention.first - 1).is("("); });
}

std::optional<std::vector<std::string>> Select::columns_used(const Table& table) const {
  std::set<std::string> row_names;
  std::vector<bool> declares(tokens_.size());
  for (const Mention& mention : mentions_) {
    if (text::lower(mention.name) != text::lower(table.bare_name)) continue;
    if (at(mention.end).is("(")) return std::nullopt;  // it renames the columns
    row_names.insert({text::lower(mention.name), text::lower(mention.alias)});
    for (std::size_t i = mention.first; i < mention.end; ++i) declares[i] = true;
  }
  if (row_names.empty() || takes_whole_rows()) return std::nullopt;

  std::set<std::string> names;
  for (std::size_t i = 0; i < tokens_.size(); ++i) {
    if (!at(i).is_name()) continue;
    const std::string& name = *names.insert(text::lower(at(i).name)).first;
    const bool picks_a_column = at(i + 1).is(".") && table.find(at(i + 2).name) != nullptr;
    if (row_names.contains(name) && !declares[i] && !picks_a_column) return std::nullopt;
  }
  std::vector<std::string> used;
  for (const Column& column : table.columns) {
    const bool is_ascii =
        std::ranges::all_of(column.name, [](unsigned char c) { return c < 0x80; });
    if (!is_ascii || names.contains(text::lower(column.name))) used.push_back(column.name);
  }
  return used;
}

}  // namespace levee::source::sql

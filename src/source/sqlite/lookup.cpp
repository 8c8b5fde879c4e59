#include "source/sqlite/lookup.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <fmt/format.h>

#include "source/row_json.hpp"
#include "text/numbers.hpp"

namespace levee::source::sqlite {
namespace {

using As = Plan::Input::As;
using Declared = Plan::Output::Declared;

/// False if no row can have this part.
bool bind_part(Statement& statement, const Plan::Input& input, std::string_view part) {
  if (input.as == As::integer) {
    const auto integer = text::read_number<std::int64_t>(part);
    if (integer) statement.bind_integer(input.parameter, *integer);
    return integer.has_value();
  }
  statement.bind_text(input.parameter, part);
  if (input.as == As::text) return true;
  statement.bind_bytes(input.parameter + 1, part);
  if (input.as == As::text_or_bytes) return true;

  if (const auto integer = text::read_number<std::int64_t>(part)) {
    statement.bind_integer(input.parameter + 2, *integer);
  } else if (const auto real = text::read_number<double>(part)) {
    statement.bind_real(input.parameter + 2, *real);
  } else {
    statement.bind_null(input.parameter + 2);
  }
  return true;
}

std::string spelling_of(const Statement& row, int column) {
  if (row.type(column) != SQLITE_FLOAT) return std::string(row.bytes(column));
  std::string spelling;
  json::append_real(spelling, row.real(column));
  return spelling;
}

void check_size(std::size_t size) {
  if (size > max_value_size) throw Failure(SQLITE_TOOBIG, value_too_large);
}

/// SQLite does not enforce a declared type. A value that does not fit it is written as it is
/// stored.
void append_value(std::string& out, const Statement& row, int column, const Plan::Output& output) {
  const int type = row.type(column);
  if (type == SQLITE_NULL) {
    out += "null";
  } else if (type == SQLITE_FLOAT) {
    json::append_real(out, row.real(column));
  } else if (type == SQLITE_INTEGER) {
    const std::int64_t value = row.integer(column);
    if (output.declared == Declared::boolean && (value == 0 || value == 1)) {
      out += value == 1 ? "true" : "false";
    } else {
      json::append_integer(out, value);
    }
  } else {
    const std::string_view bytes = row.bytes(column);
    check_size(out.size() + bytes.size());
    if (type == SQLITE_BLOB) {
      json::append_binary(out, bytes);
    } else if (output.declared == Declared::json && json::is_document(bytes)) {
      out += bytes;
    } else if (!json::append_text(out, bytes)) {
      throw Failure(SQLITE_MISMATCH,
                    fmt::format("column '{}' holds text that is not UTF-8; cast it to a blob in a "
                                "query to read it as base64",
                                output.name));
    }
  }
}

void append_row(std::string& out, const Statement& row, const Plan& plan) {
  int column = 0;
  for (const Plan::Output& output : plan.outputs) {
    out += output.label;
    append_value(out, row, column++, output);
  }
  out += '}';
  check_size(out.size());
}

}  // namespace

bool read_key(const Statement& row, key::Parts& parts) {
  parts.clear();
  for (int column = 0; column < sqlite3_column_count(row.handle()); ++column) {
    if (row.type(column) == SQLITE_NULL) return false;
    parts.push_back(spelling_of(row, column));
  }
  return true;
}

Fetched look_up(const Plan& plan, Statement& statement, const key::Parts& parts) {
  Fetched fetched;
  for (std::size_t i = 0; i < plan.inputs.size(); ++i) {
    if (!bind_part(statement, plan.inputs[i], parts.at(i))) return fetched;
  }

  const bool many = plan.rows == Rows::many;
  std::string& out = fetched.text;
  statement.for_each_row([&] {
    if (many) {
      out += out.empty() ? '[' : ',';
    } else if (!out.empty()) {
      throw Failure(SQLITE_CONSTRAINT, several_rows);
    }
    constexpr std::size_t usual_member_size = 32;
    if (out.size() <= 1) out.reserve(plan.outputs.size() * usual_member_size);
    append_row(out, statement, plan);
    for (std::size_t i = 0; i < plan.inputs.size(); ++i) {
      const std::optional<int>& echo = plan.inputs[i].echo;
      if (echo && spelling_of(statement, *echo) != parts[i]) fetched.cacheable = false;
    }
  });
  if (many) out += out.empty() ? "[]" : "]";
  if (!out.empty()) fetched.status = Fetched::Status::found;
  return fetched;
}

}  // namespace levee::source::sqlite

#include "source/mysql/statement.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>

#include "text/numbers.hpp"

namespace levee::source::mysql {
namespace {

bool is_mariadb_json(const MYSQL_FIELD& field) {
  MARIADB_CONST_STRING format{};
  return mariadb_field_attr(&format, &field, MARIADB_FIELD_ATTR_FORMAT_NAME) == 0 &&
         std::string_view(format.str, format.length) == "json";
}

sql::Format::Kind kind_of_field(const MYSQL_FIELD& field) {
  using enum sql::Format::Kind;
  constexpr unsigned binary_charset = 63;
  switch (field.type) {
    case MYSQL_TYPE_TINY:
    case MYSQL_TYPE_BIT:
      return field.length == 1 ? flag : number;
    case MYSQL_TYPE_SHORT:
    case MYSQL_TYPE_INT24:
    case MYSQL_TYPE_LONG:
    case MYSQL_TYPE_LONGLONG:
    case MYSQL_TYPE_YEAR:
    case MYSQL_TYPE_NEWDECIMAL:
      return number;
    case MYSQL_TYPE_FLOAT:
    case MYSQL_TYPE_DOUBLE:
      return real;
    case MYSQL_TYPE_DATE:
    case MYSQL_TYPE_TIME:
    case MYSQL_TYPE_DATETIME:
      return time;
    case MYSQL_TYPE_TIMESTAMP:
      return utc_time;
    case MYSQL_TYPE_JSON:
      return json;
    default:
      if (is_mariadb_json(field)) return json;
      return field.charsetnr == binary_charset ? bytes : text;
  }
}

/// The library's own text for these would be rounded, or slow.
enum_field_types type_to_fetch(const MYSQL_FIELD& field) {
  switch (field.type) {
    case MYSQL_TYPE_FLOAT:
    case MYSQL_TYPE_DOUBLE:
    case MYSQL_TYPE_BIT:
      return field.type;
    case MYSQL_TYPE_TINY:
    case MYSQL_TYPE_SHORT:
    case MYSQL_TYPE_INT24:
    case MYSQL_TYPE_LONG:
    case MYSQL_TYPE_LONGLONG:
      return MYSQL_TYPE_LONGLONG;
    default:
      return MYSQL_TYPE_STRING;
  }
}

/// Writes a number over the start of `buffer`.
template <class Number>
std::string_view spell(std::string& buffer, Number number) {
  return {buffer.data(), std::to_chars(buffer.data(), buffer.data() + buffer.size(), number).ptr};
}

template <class Number>
std::string_view respell(std::string& buffer) {
  Number number{};
  std::memcpy(&number, buffer.data(), sizeof number);
  return spell(buffer, number);
}

/// While it lasts, executing a statement only sends it.
class SendingAhead {
 public:
  explicit SendingAhead(MYSQL* handle) : handle_(handle) { set(1); }
  SendingAhead(const SendingAhead&) = delete;
  SendingAhead& operator=(const SendingAhead&) = delete;
  ~SendingAhead() { set(0); }

 private:
  void set(my_bool skips) { mysql_optionsv(handle_, MARIADB_OPT_SKIP_READ_RESPONSE, &skips); }

  MYSQL* handle_;
};

}  // namespace

Connection::Statement::Statement(Connection& connection, const sql::Sql& sql)
    : connection_(connection),
      handle_(mysql_stmt_init(connection.handle()), mysql_stmt_close),
      parameter_types_(sql.parameters),
      parameters_(sql.parameters.size()),
      integers_(sql.parameters.size()) {
  if (!handle_) throw std::bad_alloc();
  const Call call(connection);
  if (mysql_stmt_prepare(handle(), sql.text.data(), sql.text.size()) != 0) throw failure();
  if (mysql_stmt_param_count(handle()) != parameters_.size()) {
    throw sql::Failure(sql::Failure::Kind::schema,
                       "the server finds other parameters in it than Levee does");
  }
  for (const MYSQL_FIELD& field :
       std::span(mariadb_stmt_fetch_fields(handle()), mysql_stmt_field_count(handle()))) {
    names.emplace_back(field.name);
  }
  formats.resize(names.size());
  results_.resize(names.size());
  cells_.resize(names.size());
  values_.resize(names.size());
}

void Connection::Statement::run(std::span<const key::Parts> arguments, sql::Receiver& receiver) {
  // No more is sent ahead than the sockets can hold, or each side would wait for the other to read.
  constexpr std::size_t most_bytes_ahead = 16384;
  const Call call(connection_);
  std::size_t unread = 0;
  try {
    {
      const SendingAhead sending(connection_.handle());
      for (std::size_t bytes = 0; unread < arguments.size() && bytes < most_bytes_ahead;) {
        bytes += send(arguments[unread++]);
      }
    }
    for (; unread > 0; --unread) read_run(receiver);
  } catch (const Failure& error) {
    if (unread > 1 || connection_.handle()->status != MYSQL_STATUS_READY) connection_.stop();
    throw;
  } catch (...) {
    connection_.stop();
    throw;
  }
}

std::size_t Connection::Statement::send(const key::Parts& arguments) {
  constexpr std::size_t usual_overhead = 24;
  std::size_t bytes = usual_overhead;
  for (std::size_t i = 0; i < parameters_.size(); ++i) {
    const std::string& argument = arguments.at(i);
    bytes += argument.size();
    MYSQL_BIND& bind = parameters_[i] = {};
    bind.buffer = const_cast<char*>(argument.data());
    bind.buffer_length = argument.size();
    bind.buffer_type =
        parameter_types_[i] == sql::ParameterType::bytes ? MYSQL_TYPE_BLOB : MYSQL_TYPE_STRING;
    if (is_null(argument)) bind.buffer_type = MYSQL_TYPE_NULL;
    if (is_null(argument) || parameter_types_[i] != sql::ParameterType::integer) continue;

    // As text it would be compared as a double, which large integers share.
    const auto as_signed = text::read_number<std::int64_t>(argument);
    const auto as_unsigned = text::read_number<std::uint64_t>(argument);
    bind.buffer_type = MYSQL_TYPE_NEWDECIMAL;
    if (!as_signed && !as_unsigned) continue;
    integers_[i] = as_signed ? std::bit_cast<std::uint64_t>(*as_signed) : *as_unsigned;
    bind.buffer = &integers_[i];
    bind.buffer_type = MYSQL_TYPE_LONGLONG;
    bind.is_unsigned = as_signed ? 0 : 1;
  }
  if ((!parameters_.empty() && mysql_stmt_bind_param(handle(), parameters_.data()) != 0) ||
      mysql_stmt_execute(handle()) != 0) {
    throw failure();
  }
  return bytes;
}

void Connection::Statement::read_run(sql::Receiver& receiver) {
  MYSQL* const session = connection_.handle();
  int status = session->methods->db_read_execute_response(handle());
  if (status == 0) {
    // The server prepares again by itself after a schema change, and the library keeps old names.
    const auto is_same = [](const MYSQL_FIELD& now, const MYSQL_FIELD& kept) {
      // Fields that the server has not sent again come without their attributes.
      return std::string_view(now.name) == kept.name &&
             (!is_mariadb_json(now) || is_mariadb_json(kept));
    };
    if (!std::ranges::equal(std::span(session->fields, session->field_count),
                            std::span(mariadb_stmt_fetch_fields(handle()), names.size()),
                            is_same)) {
      throw sql::Failure(sql::Failure::Kind::schema, "the columns changed");
    }
    bind_results();
    while ((status = mysql_stmt_fetch(handle())) == 0 || status == MYSQL_DATA_TRUNCATED) {
      for (unsigned column = 0; column < values_.size(); ++column)
        values_[column] = value_of(column);
      receiver.row(values_);
      if (has_grown_) bind_results();
    }
  }
  if (status == MYSQL_NO_DATA) return receiver.end(nullptr);
  const Failure error = failure();
  if (!error.concerns_one_key()) throw Failure(error);
  receiver.end(&error);
}

void Connection::Statement::bind_results() {
  constexpr std::size_t largest_kept = 4096;
  const MYSQL_FIELD* const fields = mariadb_stmt_fetch_fields(handle());
  for (std::size_t i = 0; i < results_.size(); ++i) {
    if (cells_[i].buffer.size() > largest_kept)
      std::string(largest_kept, '\0').swap(cells_[i].buffer);
    formats[i].kind = kind_of_field(fields[i]);
    MYSQL_BIND& bind = results_[i] = {};
    // MariaDB gives the digits of a BIT that it has computed.
    const bool is_spelled =
        fields[i].type == MYSQL_TYPE_BIT && connection_.is_mariadb() && *fields[i].org_name == '\0';
    bind.buffer_type = is_spelled ? MYSQL_TYPE_STRING : type_to_fetch(fields[i]);
    bind.is_unsigned = (fields[i].flags & UNSIGNED_FLAG) != 0 ? 1 : 0;
    bind.buffer = cells_[i].buffer.data();
    bind.buffer_length = cells_[i].buffer.size();
    bind.length = &cells_[i].size;
    bind.is_null = &cells_[i].is_null;
  }
  has_grown_ = false;
  if (mysql_stmt_bind_result(handle(), results_.data()) != 0) throw failure();
}

sql::Value Connection::Statement::value_of(unsigned column) {
  auto& [buffer, size, is_null] = cells_[column];
  MYSQL_BIND& bind = results_[column];
  if (is_null != 0) return std::nullopt;
  if (bind.buffer_type == MYSQL_TYPE_FLOAT) return respell<float>(buffer);
  if (bind.buffer_type == MYSQL_TYPE_DOUBLE) return respell<double>(buffer);
  if (bind.buffer_type == MYSQL_TYPE_LONGLONG) {
    return bind.is_unsigned != 0 ? respell<std::uint64_t>(buffer) : respell<std::int64_t>(buffer);
  }
  if (bind.buffer_type == MYSQL_TYPE_BIT) {
    std::uint64_t bits = 0;
    for (const char byte : std::string_view(buffer).substr(0, size))
      bits = bits << 8U | static_cast<unsigned char>(byte);
    return spell(buffer, bits);
  }
  if (size > buffer.size()) {
    buffer.resize(size);
    bind.buffer = buffer.data();
    bind.buffer_length = size;
    has_grown_ = true;
    if (mysql_stmt_fetch_column(handle(), &bind, column, 0) != 0) throw failure();
  }
  return std::string_view(buffer.data(), size);
}

Failure Connection::Statement::failure() const {
  // An error that arrives among the rows is left on the session alone.
  MYSQL* const session = connection_.handle();
  return mysql_stmt_errno(handle()) != 0
             ? connection_.failure_of(mysql_stmt_errno(handle()), mysql_stmt_error(handle()))
             : connection_.failure_of(mysql_errno(session), mysql_error(session));
}

}  // namespace levee::source::mysql

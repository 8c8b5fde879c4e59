#include "databases/point_query.hpp"

#include <libpq-fe.h>
#include <mysql.h>

#include <array>
#include <stdexcept>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/format.h>

namespace levee::bench {
namespace {

/// The generated text needs no escapes, and this does not look for any.
void add_member(std::string& json, std::string_view name, std::string_view value, bool is_text) {
  const std::string_view quote = is_text ? "\"" : "";
  json.append(json.empty() ? "{\"" : ",\"").append(name).append("\":");
  json.append(quote).append(value).append(quote);
}

class PostgresQuery final : public PointQuery {
 public:
  PostgresQuery(std::uint16_t port, Table table)
      : table_(std::move(table)),
        session_(
            PQconnectdb(fmt::format("host=127.0.0.1 port={} user=root dbname=bench", port).c_str()),
            PQfinish) {
    const std::string sql = fmt::format("select * from {} where id = $1", table_.name);
    PQclear(PQprepare(session_.get(), "row", sql.c_str(), 0, nullptr));
  }

  std::string get(std::int64_t row) override {
    constexpr Oid varchar = 1043;
    const std::string key = table_.key(row);
    const char* const argument = key.c_str();
    const std::unique_ptr<PGresult, void (*)(PGresult*)> result(
        PQexecPrepared(session_.get(), "row", 1, &argument, nullptr, nullptr, 0), PQclear);
    if (PQntuples(result.get()) != 1) throw std::runtime_error(PQerrorMessage(session_.get()));
    std::string json;
    for (int i = 0; i < PQnfields(result.get()); ++i) {
      add_member(json, PQfname(result.get(), i), PQgetvalue(result.get(), 0, i),
                 PQftype(result.get(), i) == varchar);
    }
    return json += '}';
  }

 private:
  Table table_;
  std::unique_ptr<PGconn, void (*)(PGconn*)> session_;
};

class MariadbQuery final : public PointQuery {
 public:
  MariadbQuery(std::uint16_t port, Table table) : table_(std::move(table)) {
    const my_bool no = 0;
    mysql_optionsv(session_.get(), MYSQL_SET_CHARSET_NAME, "utf8mb4");
    mysql_optionsv(session_.get(), MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &no);
    mysql_real_connect(session_.get(), "127.0.0.1", "root", "", "bench", port, nullptr, 0);
    statement_.reset(mysql_stmt_init(session_.get()));
    const std::string sql = fmt::format("select * from {} where id = ?", table_.name);
    check(mysql_stmt_prepare(statement_.get(), sql.data(), sql.size()));

    cells_.resize(mysql_stmt_field_count(statement_.get()));
    std::vector<MYSQL_BIND> results;
    for (Cell& cell : cells_) {
      MYSQL_BIND& bind = results.emplace_back();
      const MYSQL_FIELD& field = mariadb_stmt_fetch_fields(statement_.get())[results.size() - 1];
      cell.name = field.name;
      cell.is_text = field.type == MYSQL_TYPE_VAR_STRING;
      bind.buffer_type = cell.is_text ? MYSQL_TYPE_STRING : MYSQL_TYPE_LONGLONG;
      bind.buffer = cell.is_text ? static_cast<void*>(cell.text.data()) : &cell.number;
      bind.buffer_length = cell.text.size();
    }
    check(mysql_stmt_bind_result(statement_.get(), results.data()));
  }

  std::string get(std::int64_t row) override {
    std::string key = table_.key(row);
    MYSQL_BIND argument{};
    argument.buffer_type = table_.has_text_key ? MYSQL_TYPE_STRING : MYSQL_TYPE_LONGLONG;
    argument.buffer = table_.has_text_key ? static_cast<void*>(key.data()) : &row;
    argument.buffer_length = key.size();
    check(mysql_stmt_bind_param(statement_.get(), &argument));
    check(mysql_stmt_execute(statement_.get()));
    check(mysql_stmt_fetch(statement_.get()));
    check(mysql_stmt_free_result(statement_.get()));
    std::string json;
    for (const Cell& cell : cells_) {
      add_member(json, cell.name,
                 cell.is_text ? cell.text.data() : fmt::format_int(cell.number).c_str(),
                 cell.is_text);
    }
    return json += '}';
  }

 private:
  struct Cell {
    std::string name;
    bool is_text = false;
    std::array<char, 64> text{};
    std::int64_t number = 0;
  };

  void check(int status) const {
    if (status != 0) throw std::runtime_error(mysql_stmt_error(statement_.get()));
  }

  Table table_;
  std::unique_ptr<MYSQL, void (*)(MYSQL*)> session_{mysql_init(nullptr), mysql_close};
  std::unique_ptr<MYSQL_STMT, my_bool (*)(MYSQL_STMT*)> statement_{nullptr, mysql_stmt_close};
  std::vector<Cell> cells_;
};

}  // namespace

std::unique_ptr<PointQuery> PointQuery::open(const Database& database, const Table& table) {
  if (database.is_postgres()) return std::make_unique<PostgresQuery>(database.port(), table);
  return std::make_unique<MariadbQuery>(database.port(), table);
}

}  // namespace levee::bench

#pragma once

#include <libpq-fe.h>
#include <mysql.h>

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include <fmt/format.h>

namespace levee::test {

enum class Flavor : std::uint8_t { postgres, mariadb, mysql };

/// The app's side of a database, as its administrator. It shares no code with Levee.
class SqlClient {
 public:
  using Rows = std::vector<std::vector<std::string>>;

  SqlClient(Flavor flavor, std::uint16_t port, const std::string& database) {
    if (flavor == Flavor::postgres) {
      postgres_.reset(PQconnectdb(
          fmt::format(
              "host=127.0.0.1 port={} user=root dbname={} sslmode=disable client_encoding=UTF8",
              port, database.empty() ? "postgres" : database)
              .c_str()));
      if (PQstatus(postgres_.get()) != CONNECTION_OK)
        throw std::runtime_error(PQerrorMessage(postgres_.get()));
      PQsetNoticeProcessor(postgres_.get(), [](void*, const char*) {}, nullptr);
      return;
    }
    mysql_.reset(mysql_init(nullptr));
    const my_bool no = 0;
    mysql_optionsv(mysql_.get(), MYSQL_SET_CHARSET_NAME, "utf8mb4");
    mysql_optionsv(mysql_.get(), MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &no);
    if (mysql_real_connect(mysql_.get(), "127.0.0.1", "root", "",
                           database.empty() ? nullptr : database.c_str(), port, nullptr,
                           CLIENT_MULTI_STATEMENTS) == nullptr) {
      throw std::runtime_error(mysql_error(mysql_.get()));
    }
  }

  /// Runs any number of statements, and returns the rows of the last. Throws if one fails.
  Rows execute(const std::string& sql) { return postgres_ ? on_postgres(sql) : on_mysql(sql); }
  std::string value(const std::string& sql) { return execute(sql).at(0).at(0); }

 private:
  Rows on_postgres(const std::string& sql) {
    const std::unique_ptr<PGresult, void (*)(PGresult*)> result(
        PQexec(postgres_.get(), sql.c_str()), PQclear);
    if (PQresultStatus(result.get()) == PGRES_FATAL_ERROR)
      throw std::runtime_error(PQerrorMessage(postgres_.get()) + sql.substr(0, 200));
    Rows rows;
    for (int row = 0; row < PQntuples(result.get()); ++row) {
      rows.emplace_back();
      for (int i = 0; i < PQnfields(result.get()); ++i)
        rows.back().emplace_back(PQgetvalue(result.get(), row, i));
    }
    return rows;
  }

  Rows on_mysql(const std::string& sql) {
    Rows rows;
    int status = mysql_real_query(mysql_.get(), sql.data(), sql.size());
    for (; status == 0; status = mysql_next_result(mysql_.get())) {
      const std::unique_ptr<MYSQL_RES, void (*)(MYSQL_RES*)> result(
          mysql_store_result(mysql_.get()), mysql_free_result);
      rows.clear();
      for (MYSQL_ROW row = nullptr; result && (row = mysql_fetch_row(result.get())) != nullptr;) {
        rows.emplace_back();
        for (unsigned i = 0; i < mysql_num_fields(result.get()); ++i)
          rows.back().emplace_back(row[i] == nullptr ? "" : row[i]);
      }
    }
    if (mysql_errno(mysql_.get()) != 0)
      throw std::runtime_error(
          fmt::format("{}\n{}", mysql_error(mysql_.get()), sql.substr(0, 200)));
    return rows;
  }

  std::unique_ptr<PGconn, void (*)(PGconn*)> postgres_{nullptr, PQfinish};
  std::unique_ptr<MYSQL, void (*)(MYSQL*)> mysql_{nullptr, mysql_close};
};

}  // namespace levee::test

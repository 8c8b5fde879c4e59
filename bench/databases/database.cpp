#include "databases/database.hpp"

#include <ctime>
#include <fstream>
#include <vector>

#include <fmt/format.h>

namespace levee::bench {
namespace {

/// A commit must not wait for the disk, or the writer could not keep its pace.
test::DatabaseServer::Words settings_for(const std::string& installation) {
  if (installation.starts_with("postgres")) return {};
  return {"innodb-flush-log-at-trx-commit=0"};
}

}  // namespace

Database::Database(const std::string& installation)
    : server_(test::Installation(installation), settings_for(installation)),
      admin_(server_.client()) {
  admin_.execute("create database bench");
  admin_ = client();
  if (is_postgres()) admin_.execute("create publication levee");
}

void Database::create(const Table& table) {
  std::string columns = table.has_text_key ? "id varchar(20) primary key" : "id bigint primary key";
  std::string values = table.has_text_key ? "concat('sku-', n)" : "n";
  for (int i = 0; i < table.pairs_of_columns; ++i) {
    columns += fmt::format(", count{0} int, text{0} varchar(40)", i);
    values += fmt::format(", n + {0}, md5(concat(n, ' {0}'))", i);
  }
  admin_.execute(fmt::format(
      "create table {0} ({1}); insert into {0} select {2} from {3}", table.name, columns, values,
      is_postgres() ? fmt::format("generate_series(1, {}) n", table.rows)
                    : fmt::format("(select seq n from seq_1_to_{}) s", table.rows)));
  if (is_postgres()) admin_.execute("alter publication levee add table " + table.name);
  admin_.execute((is_postgres() ? "vacuum analyze " : "analyze table ") + table.name);
}

std::filesystem::path Database::configure(std::span<const Table> tables, bool with_queries) {
  std::string file =
      fmt::format("server.listen = '127.0.0.1:0'\nsource.db = {{ url = '{}', follow = true }}\n",
                  server_.url("root", "bench"));
  for (const Table& table : tables) {
    if (created_.insert(table.name).second) create(table);
    const char* const id = table.has_text_key ? "{id}" : "{id:int}";
    file +=
        fmt::format("[cache.{0}]\nkey = '{0}:{1}'\nsource = 'db'\ntable = '{0}'\n", table.name, id);
    if (!with_queries) continue;
    file += fmt::format(
        "[cache.{0}_query]\nkey = '{0}_query:{1}'\nsource = 'db'\n"
        "query = 'select * from {0} where id = :id'\ndepends_on.{0}.id = 'id'\n",
        table.name, id);
  }
  return folder_.write("levee.toml", file);
}

double Database::cpu_seconds(const std::string& condition) {
  std::vector<pid_t> processes;
  if (is_postgres()) {
    for (const auto& row : admin_.execute(
             "select pid from pg_stat_activity where pid <> pg_backend_pid() and " + condition))
      processes.push_back(std::stoi(row[0]));
  } else {
    std::ifstream(admin_.value("select @@pid_file")) >> processes.emplace_back();
  }
  double seconds = 0;
  for (const pid_t process : processes) {
    clockid_t clock{};
    timespec used{};
    if (clock_getcpuclockid(process, &clock) == 0 && clock_gettime(clock, &used) == 0)
      seconds += static_cast<double>(used.tv_sec) + static_cast<double>(used.tv_nsec) / 1e9;
  }
  return seconds;
}

}  // namespace levee::bench

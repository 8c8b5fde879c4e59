#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "source/mysql/connection.hpp"

namespace levee::source::mysql {

class Connection::Statement final : public sql::Statement {
 public:
  Statement(Connection& connection, const sql::Sql& sql);

  void run(std::span<const key::Parts> arguments, sql::Receiver& receiver) override;

 private:
  /// Where one column of a row arrives.
  struct Cell {
    std::string buffer = std::string(64, '\0');
    unsigned long size = 0;
    my_bool is_null = 0;
  };

  /// Returns how many bytes that was.
  std::size_t send(const key::Parts& arguments);
  void read_run(sql::Receiver& receiver);
  void bind_results();
  sql::Value value_of(unsigned column);
  [[nodiscard]] Failure failure() const;
  [[nodiscard]] MYSQL_STMT* handle() const { return handle_.get(); }

  Connection& connection_;
  std::unique_ptr<MYSQL_STMT, my_bool (*)(MYSQL_STMT*)> handle_;
  std::vector<sql::ParameterType> parameter_types_;
  std::vector<MYSQL_BIND> parameters_;
  std::vector<std::uint64_t> integers_;
  std::vector<MYSQL_BIND> results_;
  std::vector<Cell> cells_;
  std::vector<sql::Value> values_;
  bool has_grown_ = false;
};

}  // namespace levee::source::mysql

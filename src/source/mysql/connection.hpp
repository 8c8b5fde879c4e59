#pragma once

#include <mysql.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "source/sql/connection.hpp"
#include "source/url.hpp"

namespace levee::source::mysql {

/// The server's or libmariadb's number for an error goes with it.
class Failure : public sql::Failure {
 public:
  Failure(Kind kind, const std::string& message, unsigned code)
      : sql::Failure(kind, message), code_(code) {}

  [[nodiscard]] bool is_denial() const;

 private:
  unsigned code_;
};

class Connection final : public sql::Connection {
 public:
  Connection(ServerUrl url, Duration timeout, const Cancelled& cancelled);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() override;

  Rows execute(const std::string& sql) override;

  [[nodiscard]] bool is_mariadb() const { return is_mariadb_; }
  /// Such as 80402 for 8.4.2.
  [[nodiscard]] unsigned long version() const { return mysql_get_server_version(handle()); }
  /// Tells this server from others at the same address.
  [[nodiscard]] const std::string& server() const { return server_; }
  /// As GRANT takes it.
  [[nodiscard]] const std::string& account() const { return account_; }

  /// From now on the connection only gives events.
  void dump_binlog(const std::string& file, std::uint64_t offset);
  /// Waits for it. It lasts until the next call.
  std::string_view next_event();

 private:
  class Statement;

  /// Spans the calls into libmariadb that may wait.
  class Call {
   public:
    explicit Call(Connection& connection);
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
    ~Call();

   private:
    Connection* outer_;
  };

  void connect();
  void set_up_session();
  std::unique_ptr<sql::Statement> prepare(const sql::Sql& sql) override;
  void release(sql::Statement& /*statement*/) override {}

  static int wait_for_socket(my_socket socket, my_bool is_read, int timeout);
  [[nodiscard]] Failure failure_of(unsigned code, const char* message);
  [[noreturn]] void fail();
  void stop() noexcept;

  [[nodiscard]] MYSQL* handle() const { return handle_.get(); }

  ServerUrl url_;
  std::unique_ptr<MYSQL, void (*)(MYSQL*)> handle_{nullptr, mysql_close};
  bool is_mariadb_ = false;
  std::string server_;
  std::string account_;
  bool may_be_killed_ = false;
  bool was_interrupted_ = false;
};

}  // namespace levee::source::mysql

#pragma once

#include <libpq-fe.h>

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "source/sql/connection.hpp"
#include "source/table.hpp"
#include "source/url.hpp"

namespace levee::source::postgres {

/// What a type is once any domain over it is set aside.
struct Type {
  std::string name;
  sql::Format format{};
  Column::Holds holds = Column::Holds::anything;
  bool is_loose = true;
};

class Connection final : public sql::Connection {
 public:
  enum class Purpose : std::uint8_t { queries, replication };

  /// The name that a replication session has at the server.
  static constexpr const char* replication_name = "levee";

  Connection(const ServerUrl& url, Duration timeout, const Cancelled& cancelled, Purpose purpose);

  /// Of several statements, the last one's rows.
  Rows execute(const std::string& sql) override;

  /// Such as 150004 for 15.4.
  [[nodiscard]] int version() const { return PQserverVersion(handle()); }
  const Type& type(Oid oid);
  /// Takes the locks that running the statement would, until the transaction ends.
  void lock_tables_of(const sql::Sql& sql);

  // After a command that starts a stream:

  /// The next message, which lasts until the next call. Nothing if none comes within a moment.
  std::optional<std::string_view> receive_message();
  void send_message(std::string_view message);

 private:
  class Statement;
  using Result = std::unique_ptr<PGresult, void (*)(PGresult*)>;

  void connect(const ServerUrl& url, Purpose purpose);
  std::unique_ptr<sql::Statement> prepare(const sql::Sql& sql) override;
  void release(sql::Statement& statement) override;
  /// Prepares the statement and returns its description.
  Result parse(const std::string& name, const std::string& sql, std::span<const Oid> types);
  Result describe(const std::string& name);

  /// Takes the status of a libpq call that sends.
  void send(int status);
  void receive();
  Result next_result();
  /// The last result of the command in progress. Throws if that failed.
  Result last_result();
  [[nodiscard]] sql::Failure failure_of(const PGresult* result);
  [[noreturn]] void fail_as_lost();
  void give_up_if_cancelled();
  void stop() noexcept;

  [[nodiscard]] PGconn* handle() const { return handle_.get(); }

  std::unique_ptr<PGconn, void (*)(PGconn*)> handle_{nullptr, PQfinish};
  std::unique_ptr<char, void (*)(void*)> message_{nullptr, PQfreemem};
  std::map<Oid, Type> types_;
  std::uint64_t statements_named_ = 0;
};

}  // namespace levee::source::postgres

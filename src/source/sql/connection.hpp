#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "key/pattern.hpp"
#include "source/sql/values.hpp"
#include "source/trip.hpp"

namespace levee::source::sql {

class Failure : public std::runtime_error {
 public:
  enum class Kind : std::uint8_t {
    lost,         ///< The server is down or out of reach, or has closed the connection.
    refused,      ///< It is up, and will not let Levee in.
    interrupted,  ///< The caller gave up.
    schema,       ///< The statement does not fit the schema or the grants, perhaps no longer.
    unfit_key,    ///< An argument is no value of its type.
    data,         ///< These arguments or their rows are at fault, and others may do well.
    other,
  };

  Failure(Kind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] bool concerns_one_key() const {
    return kind_ == Kind::unfit_key || kind_ == Kind::data;
  }

 private:
  Kind kind_;
};

enum class ParameterType : std::uint8_t { integer, text, bytes };

/// A statement's text, and the type of each argument that it takes.
struct Sql {
  auto operator<=>(const Sql&) const = default;

  std::string text;
  std::vector<ParameterType> parameters{};
  /// Whether `null_argument` stands for NULL.
  bool takes_nulls = false;
};

inline constexpr std::string_view null_argument = "\xFFnull";

/// Nothing for NULL.
using Value = std::optional<std::string_view>;

/// Takes the results of a statement's runs, in order.
class Receiver {
 public:
  Receiver() = default;
  Receiver(const Receiver&) = delete;
  Receiver& operator=(const Receiver&) = delete;
  virtual ~Receiver() = default;

  virtual void row(std::span<const Value> values) = 0;
  /// `failure` is null, or concerns this run alone.
  virtual void end(const Failure* failure) = 0;
};

class Statement {
 public:
  Statement() = default;
  Statement(const Statement&) = delete;
  Statement& operator=(const Statement&) = delete;
  virtual ~Statement() = default;

  /// Runs once for each list of arguments, without waiting between them. It may stop after any
  /// run. Throws a Failure that concerns them all, or what the receiver throws.
  virtual void run(std::span<const key::Parts> arguments, Receiver& receiver) = 0;

  [[nodiscard]] bool is_null(std::string_view argument) const {
    return takes_nulls && argument == null_argument;
  }

  bool takes_nulls = false;
  std::vector<std::string> names;
  /// Of the run in progress.
  std::vector<Format> formats;
  /// What precedes each value in JSON. The statement's user fills it in.
  std::vector<std::string> labels;
};

/// A read-only session, for one thread at a time. A call that is left half way, because the caller
/// gave up or its receiver threw, is first stopped at the server; the session is then broken.
class Connection {
 public:
  /// NULL is empty.
  using Rows = std::vector<std::vector<std::string>>;

  /// Calls give up once `cancelled` says so, for as long as this lasts.
  class Obedience {
   public:
    Obedience(Connection& connection, const Cancelled& cancelled)
        : connection_(connection), outer_(std::exchange(connection.cancelled_, &cancelled)) {}
    Obedience(const Obedience&) = delete;
    Obedience& operator=(const Obedience&) = delete;
    ~Obedience() { connection_.cancelled_ = outer_; }

   private:
    Connection& connection_;
    const Cancelled* outer_;
  };

  explicit Connection(Duration timeout) : timeout_(timeout) {}
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  virtual ~Connection() = default;

  /// Runs text that holds nothing of a key's.
  virtual Rows execute(const std::string& sql) = 0;
  /// Runs a prepared statement whose arguments are text.
  Rows ask(const std::string& sql, const key::Parts& arguments = {});

  /// Prepared on first use. The reference lasts until the next is asked for.
  Statement& statement(const Sql& sql);
  void forget(const Sql& sql);

  [[nodiscard]] bool is_broken() const { return is_broken_; }
  [[nodiscard]] bool is_cancelled() const { return cancelled_ != nullptr && (*cancelled_)(); }

 protected:
  virtual std::unique_ptr<Statement> prepare(const Sql& sql) = 0;
  /// Frees it at the server.
  virtual void release(Statement& statement) = 0;
  void forget_all() { statements_.clear(); }

  [[nodiscard]] Duration timeout() const { return timeout_; }
  void mark_broken() { is_broken_ = true; }
  /// Breaks the session, and calls `cancel` until the server has hung up or a short time has
  /// passed.
  void stop_at_server(int socket, const std::function<void(const Cancelled&)>& cancel) noexcept;

 private:
  struct Prepared {
    std::unique_ptr<Statement> statement;
    std::uint64_t last_use;
  };

  Duration timeout_;
  const Cancelled* cancelled_ = nullptr;
  std::map<Sql, Prepared> statements_;
  std::uint64_t uses_ = 0;
  bool is_broken_ = false;
};

std::vector<std::string> first_column(Connection::Rows rows);

/// Waits for at most one `cancellation_tick`. Returns whether the socket is ready.
bool wait_briefly(int socket, short events);

inline Failure interruption() { return {Failure::Kind::interrupted, "no answer in time"}; }

}  // namespace levee::source::sql

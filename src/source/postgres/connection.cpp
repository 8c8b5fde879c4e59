#include "source/postgres/connection.hpp"

#include <poll.h>

#include <algorithm>
#include <array>
#include <future>
#include <thread>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "source/postgres/types.hpp"
#include "text/names.hpp"

namespace levee::source::postgres {
namespace {

using sql::Failure;

bool has(std::string_view text, std::string_view piece) {
  return text.find(piece) != std::string_view::npos;
}

std::string_view field_of(const PGresult* result, int field) {
  const char* const text = PQresultErrorField(result, field);
  return text == nullptr ? "" : text;
}

/// libpq's message without its hints, which follow on further lines.
std::string headline(const PGconn* handle) {
  const std::string_view message = PQerrorMessage(handle);
  return std::string(message.substr(0, message.find('\n')));
}

/// As `unnamed portal parameter $1 = '...'` does, in any language. Other contexts quote after a
/// colon.
bool names_only_a_parameter(std::string_view context) {
  const std::size_t dollar = context.find('$');
  if (dollar == std::string_view::npos || context.find_first_of(":\n\"") != std::string_view::npos)
    return false;
  const std::size_t end = context.find_first_not_of("0123456789", dollar + 1);
  return end == std::string_view::npos || context.substr(end) == " = '...'";
}

/// libpq gives no code for a failure to connect, but a verbose message has the server's.
Failure failure_to_connect(PGconn* handle) {
  const std::string_view message = PQerrorMessage(handle);
  const bool may_pass = has(message, " 57P0") || has(message, " 53300: ");
  const bool is_refusal = has(message, "\nLOCATION:") || has(message, "certificate") ||
                          has(message, "SSL was required") || message.starts_with("invalid ") ||
                          PQconnectionNeedsPassword(handle) != 0;
  return {is_refusal && !may_pass ? Failure::Kind::refused : Failure::Kind::lost, headline(handle)};
}

std::map<std::string, std::string> settings_of(const ServerUrl& url) {
  std::vector<std::string> hosts;
  std::vector<std::string> ports;
  for (const auto& [name, port] : url.hosts) {
    hosts.push_back(name);
    ports.push_back(port == 0 ? "" : fmt::to_string(port));
  }
  std::map<std::string, std::string> settings = url.parameters;
  // A connection whose peer has vanished is noticed within a minute, and not after two hours.
  settings.insert({{"host", fmt::to_string(fmt::join(hosts, ","))},
                   {"port", fmt::to_string(fmt::join(ports, ","))},
                   {"user", url.user},
                   {"password", url.password},
                   {"dbname", url.database},
                   {"fallback_application_name", "levee"},
                   {"keepalives_idle", "30"},
                   {"keepalives_interval", "5"}});
  settings["client_encoding"] = "UTF8";
  return settings;
}

}  // namespace

class Connection::Statement final : public sql::Statement {
 public:
  Statement(Connection& connection, std::string name, const PGresult* description)
      : connection_(connection), name_(std::move(name)) {
    for (int i = 0; i < PQnparams(description); ++i) {
      takes_hex_.push_back(connection.type(PQparamtype(description, i)).holds ==
                           Column::Holds::bytes);
    }
    for (int i = 0; i < PQnfields(description); ++i) {
      names.emplace_back(PQfname(description, i));
      formats.push_back(connection.type(PQftype(description, i)).format);
    }
    values_.resize(names.size());
  }

  [[nodiscard]] const std::string& name() const { return name_; }

  // The runs are one transaction, so the server skips those that follow a failure.
  void run(std::span<const key::Parts> arguments, sql::Receiver& receiver) override {
    const auto count = static_cast<std::size_t>(
        std::ranges::find_if(arguments, [&](const key::Parts& each) { return has_nul(each); }) -
        arguments.begin());
    if (count == 0) {
      const Failure failure(Failure::Kind::unfit_key, "PostgreSQL's text cannot hold a NUL");
      receiver.end(&failure);
      return;
    }
    std::optional<Failure> failure;
    try {
      PQenterPipelineMode(handle());
      for (const key::Parts& each : arguments.first(count)) queue(each);
      connection_.send(PQpipelineSync(handle()));
      for (std::size_t i = 0; i < count; ++i) read_run(receiver, failure);
      while (PQresultStatus(connection_.next_result().get()) != PGRES_PIPELINE_SYNC) {
        if (PQstatus(handle()) == CONNECTION_BAD) connection_.fail_as_lost();
      }
      PQexitPipelineMode(handle());
    } catch (...) {
      connection_.stop();
      throw;
    }
    if (failure && !failure->concerns_one_key()) throw Failure(*failure);
    if (failure) receiver.end(&*failure);
  }

 private:
  [[nodiscard]] PGconn* handle() const { return connection_.handle(); }

  [[nodiscard]] bool has_nul(const key::Parts& arguments) const {
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      if (!takes_hex_[i] && arguments[i].find('\0') != std::string::npos) return true;
    }
    return false;
  }

  void queue(const key::Parts& arguments) {
    std::vector<std::string> hex;
    std::vector<const char*> pointers(arguments.size());
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      if (is_null(arguments[i])) continue;
      if (takes_hex_[i]) hex.reserve(arguments.size());
      pointers[i] =
          (takes_hex_[i] ? hex.emplace_back(sql::to_hex(arguments[i])) : arguments[i]).c_str();
    }
    if (PQsendQueryPrepared(handle(), name_.c_str(), static_cast<int>(pointers.size()),
                            pointers.data(), nullptr, nullptr, 0) == 0) {
      connection_.fail_as_lost();
    }
  }

  void read_run(sql::Receiver& receiver, std::optional<Failure>& failure) {
    // Row by row, so that a result that is too large is never all in memory.
    PQsetSingleRowMode(handle());
    while (const Result result = connection_.next_result()) {
      const ExecStatusType status = PQresultStatus(result.get());
      if (status == PGRES_FATAL_ERROR) {
        failure = connection_.failure_of(result.get());
        if (connection_.is_broken()) throw Failure(*failure);
      }
      if (PQntuples(result.get()) > 0) receiver.row(values_of(result.get()));
      if (status == PGRES_TUPLES_OK) receiver.end(nullptr);
    }
  }

  std::span<const sql::Value> values_of(const PGresult* row) {
    for (int i = 0; std::cmp_less(i, values_.size()); ++i) {
      values_[static_cast<std::size_t>(i)] =
          PQgetisnull(row, 0, i) != 0
              ? sql::Value()
              : std::string_view(PQgetvalue(row, 0, i),
                                 static_cast<std::size_t>(PQgetlength(row, 0, i)));
    }
    return values_;
  }

  Connection& connection_;
  std::string name_;
  std::vector<bool> takes_hex_;
  std::vector<sql::Value> values_;
};

Connection::Connection(const ServerUrl& url, Duration timeout, const Cancelled& cancelled,
                       Purpose purpose)
    : sql::Connection(timeout) {
  const Obedience obedience(*this, cancelled);
  connect(url, purpose);
  // A serializable read could make the app's own transactions fail.
  execute(fmt::format(
      "set default_transaction_read_only = on; set default_transaction_isolation = 'read "
      "committed';"
      "set datestyle = iso; set intervalstyle = iso_8601; set timezone = 'UTC';"
      "set extra_float_digits = 3; set bytea_output = hex; set standard_conforming_strings = on;"
      "set jit = off; set log_parameter_max_length_on_error = 0; set lock_timeout = {}; set "
      "statement_timeout = {}",
      // The slot of a node that is killed while it waits for a transaction lasts only this long.
      purpose == Purpose::replication ? "'1min'" : "0",
      purpose == Purpose::replication
          ? 0
          : std::min<Duration::rep>(inspection_time(timeout).count(), INT32_MAX)));
}

void Connection::connect(const ServerUrl& url, Purpose purpose) {
  std::map<std::string, std::string> settings = settings_of(url);
  if (purpose == Purpose::replication) {
    settings["replication"] = "database";
    settings["application_name"] = replication_name;
  }
  std::vector<const char*> names;
  std::vector<const char*> values;
  for (const auto& [name, value] : settings) {
    names.push_back(name.c_str());
    values.push_back(value.c_str());
  }
  names.push_back(nullptr);
  handle_.reset(PQconnectStartParams(names.data(), values.data(), 0));
  if (!handle_) throw std::bad_alloc();
  PQsetErrorVerbosity(handle(), PQERRORS_VERBOSE);
  PQsetNoticeProcessor(handle(), [](void*, const char*) {}, nullptr);

  for (auto step = PGRES_POLLING_WRITING; step != PGRES_POLLING_OK;) {
    if (PQstatus(handle()) == CONNECTION_BAD) throw failure_to_connect(handle());
    if (is_cancelled()) throw sql::interruption();
    if (sql::wait_briefly(PQsocket(handle()), step == PGRES_POLLING_READING ? POLLIN : POLLOUT)) {
      step = PQconnectPoll(handle());
    }
  }
  PQsetErrorVerbosity(handle(), PQERRORS_TERSE);
  PQsetnonblocking(handle(), 1);
}

sql::Connection::Rows Connection::execute(const std::string& sql) {
  send(PQsendQuery(handle(), sql.c_str()));
  const Result result = last_result();
  Rows rows(static_cast<std::size_t>(PQntuples(result.get())));
  for (int row = 0; auto& values : rows) {
    for (int i = 0; i < PQnfields(result.get()); ++i)
      values.emplace_back(PQgetvalue(result.get(), row, i));
    ++row;
  }
  return rows;
}

const Type& Connection::type(Oid oid) {
  if (const auto known = types_.find(oid); known != types_.end()) return known->second;
  Type found = look_up_type(*this, oid);
  return types_.emplace(oid, std::move(found)).first->second;
}

void Connection::lock_tables_of(const sql::Sql& sql) {
  describe(static_cast<Statement&>(statement(sql)).name());
}

std::unique_ptr<sql::Statement> Connection::prepare(const sql::Sql& sql) {
  const std::string name = fmt::format("levee_{}", ++statements_named_);
  std::vector<Oid> types(sql.parameters.size());
  if (std::ranges::count(sql.parameters, sql::ParameterType::integer) > 0) {
    // The server would make an integer as narrow as the column beside it, or else text.
    const auto inferred = [&]() -> Result {
      try {
        return parse("", sql.text, types);
      } catch (const Failure& failure) {
        if (failure.kind() != Failure::Kind::schema) throw;
        return {nullptr, PQclear};
      }
    }();
    std::vector<Oid> widened = types;
    for (std::size_t i = 0; i < types.size(); ++i) {
      const bool is_wide =
          inferred && PQparamtype(inferred.get(), static_cast<int>(i)) == oids::numeric;
      if (sql.parameters[i] == sql::ParameterType::integer && !is_wide) widened[i] = oids::int8;
    }
    try {
      return std::make_unique<Statement>(*this, name, parse(name, sql.text, widened).get());
    } catch (const Failure& failure) {
      // A function may take only the narrow type.
      if (!inferred || failure.kind() != Failure::Kind::schema) throw;
    }
  }
  return std::make_unique<Statement>(*this, name, parse(name, sql.text, types).get());
}

void Connection::release(sql::Statement& statement) {
  execute("deallocate " + static_cast<Statement&>(statement).name());
}

Connection::Result Connection::parse(const std::string& name, const std::string& sql,
                                     std::span<const Oid> types) {
  send(PQsendPrepare(handle(), name.c_str(), sql.c_str(), static_cast<int>(types.size()),
                     types.data()));
  last_result();
  return describe(name);
}

Connection::Result Connection::describe(const std::string& name) {
  send(PQsendDescribePrepared(handle(), name.c_str()));
  return last_result();
}

std::optional<std::string_view> Connection::receive_message() {
  for (bool has_waited = false;; has_waited = true) {
    char* data = nullptr;
    const int size = PQgetCopyData(handle(), &data, 1);
    message_.reset(data);
    if (size > 0) return std::string_view(data, static_cast<std::size_t>(size));
    if (size < 0) {
      last_result();
      throw Failure(Failure::Kind::lost, "the server ended the stream");
    }
    if (has_waited) return std::nullopt;
    receive();
  }
}

void Connection::send_message(std::string_view message) {
  send(PQputCopyData(handle(), message.data(), static_cast<int>(message.size())));
}

void Connection::send(int status) {
  if (status <= 0) fail_as_lost();
  for (int unsent = 0; (unsent = PQflush(handle())) != 0;) {
    give_up_if_cancelled();
    sql::wait_briefly(PQsocket(handle()), POLLIN | POLLOUT);
    if (unsent < 0 || PQconsumeInput(handle()) == 0) fail_as_lost();
  }
}

void Connection::receive() {
  give_up_if_cancelled();
  sql::wait_briefly(PQsocket(handle()), POLLIN);
  // One call may leave half of a TLS record where no poll would see it.
  for (int calls = 1 + PQsslInUse(handle()); calls > 0; --calls) {
    if (PQconsumeInput(handle()) == 0) fail_as_lost();
  }
}

Connection::Result Connection::next_result() {
  while (PQisBusy(handle()) != 0) receive();
  return {PQgetResult(handle()), PQclear};
}

Connection::Result Connection::last_result() {
  Result last(nullptr, PQclear);
  while (Result result = next_result()) {
    last = std::move(result);
    if (PQresultStatus(last.get()) == PGRES_COPY_BOTH || PQstatus(handle()) == CONNECTION_BAD)
      break;
  }
  if (PQresultStatus(last.get()) == PGRES_FATAL_ERROR) throw failure_of(last.get());
  return last;
}

Failure Connection::failure_of(const PGresult* result) {
  using enum Failure::Kind;
  const std::string_view state = field_of(result, PG_DIAG_SQLSTATE);
  const std::string message(field_of(result, PG_DIAG_MESSAGE_PRIMARY));
  if (state.empty() || field_of(result, PG_DIAG_SEVERITY_NONLOCALIZED) != "ERROR") {
    mark_broken();
    return {lost, message.empty() ? headline(handle()) : message};
  }
  const auto is_of = [&](std::initializer_list<std::string_view> classes) {
    return std::ranges::count(classes, state.substr(0, 2)) > 0;
  };
  if (is_of({"22"}) && names_only_a_parameter(field_of(result, PG_DIAG_CONTEXT)))
    return {unfit_key, message};
  if (is_of({"21", "22", "23", "2F", "38", "39", "54", "P0"})) return {data, message};
  return {is_of({"0A", "26", "3F", "42"}) ? schema : other, message};
}

void Connection::fail_as_lost() {
  mark_broken();
  throw Failure(Failure::Kind::lost, headline(handle()));
}

void Connection::give_up_if_cancelled() {
  if (!is_cancelled()) return;
  stop();
  throw sql::interruption();
}

void Connection::stop() noexcept {
  stop_at_server(PQsocket(handle()), [this](const Cancelled& late) {
    // The call blocks for as long as a frozen server stays so.
    std::packaged_task<void()> request(
        [cancel = std::shared_ptr<PGcancel>(PQgetCancel(handle()), PQfreeCancel)] {
          std::array<char, 256> error{};
          PQcancel(cancel.get(), error.data(), error.size());
        });
    const std::future<void> sent = request.get_future();
    std::thread(std::move(request)).detach();
    while (sent.wait_for(cancellation_tick) != std::future_status::ready && !late()) {
    }
  });
}

}  // namespace levee::source::postgres

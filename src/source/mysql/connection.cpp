#include "source/mysql/connection.hpp"

#include <errmsg.h>
#include <fcntl.h>
#include <mariadb_rpl.h>
#include <mysqld_error.h>
#include <poll.h>

#include <algorithm>
#include <mutex>
#include <random>
#include <utility>

#include <fmt/format.h>

#include "source/mysql/statement.hpp"
#include "source/planning.hpp"
#include "text/names.hpp"

namespace levee::source::mysql {
namespace {

using FailureKind = sql::Failure::Kind;

/// libmariadb tells its wait function only the socket.
thread_local Connection* calling = nullptr;

bool is_among(unsigned code, std::initializer_list<unsigned> codes) {
  return std::ranges::count(codes, code) > 0;
}

FailureKind kind_of_error(unsigned code) {
  // Numbers that only one of the two servers has are not in libmariadb's header.
  constexpr unsigned mysql_idle_too_long = 4031;
  constexpr unsigned mysql_cannot_convert_parameter = 3988;
  constexpr unsigned mysql_timeout = 3024;
  if (code == CR_NEW_STMT_METADATA ||
      is_among(code,
               {ER_NO_SUCH_TABLE, ER_BAD_FIELD_ERROR, ER_NEED_REPREPARE, ER_VIEW_INVALID,
                ER_BAD_DB_ERROR, ER_TABLEACCESS_DENIED_ERROR, ER_COLUMNACCESS_DENIED_ERROR,
                ER_PARSE_ERROR, ER_NON_UNIQ_ERROR, ER_TABLE_DEF_CHANGED, ER_SP_DOES_NOT_EXIST})) {
    return FailureKind::schema;
  }
  if ((code >= CR_MIN_ERROR && code <= CR_MAX_ERROR) ||
      (code >= CER_MIN_ERROR && code <= CER_MAX_ERROR) ||
      is_among(code, {ER_SERVER_SHUTDOWN, ER_CONNECTION_KILLED, ER_NET_PACKET_TOO_LARGE,
                      mysql_idle_too_long})) {
    return FailureKind::lost;
  }
  if (is_among(code, {mysql_cannot_convert_parameter, ER_CANT_AGGREGATE_2COLLATIONS}))
    return FailureKind::unfit_key;
  const bool is_general = is_among(code, {ER_QUERY_INTERRUPTED, ER_STATEMENT_TIMEOUT, mysql_timeout,
                                          ER_LOCK_WAIT_TIMEOUT, ER_OUT_OF_RESOURCES});
  return is_general ? FailureKind::other : FailureKind::data;
}

/// Applies the URL's parameters, and returns whether the session must be encrypted.
bool configure_tls(MYSQL* handle, std::map<std::string, std::string> parameters) {
  const auto take = [&](const char* name) {
    const auto found = parameters.extract(name);
    return found ? found.mapped() : "";
  };
  const std::string authority = take("ssl-ca");
  std::string mode = text::lower(take("ssl-mode"));
  if (mode.empty()) mode = authority.empty() ? "preferred" : "verify_identity";
  if (std::ranges::count(
          std::array{"disabled", "preferred", "required", "verify_ca", "verify_identity"}, mode) ==
      0) {
    throw sql::Failure(
        FailureKind::refused,
        "ssl-mode must be disabled, preferred, required, verify_ca or verify_identity");
  }
  if (mode == "verify_ca" && authority.empty())
    throw sql::Failure(FailureKind::refused, "ssl-mode=verify_ca needs ssl-ca");
  const my_bool wants = mode != "disabled" ? 1 : 0;
  const my_bool verifies = mode == "verify_identity" ? 1 : 0;
  mysql_optionsv(handle, MYSQL_OPT_SSL_ENFORCE, &wants);
  mysql_optionsv(handle, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &verifies);
  for (const auto& [option, file] : {std::pair(MYSQL_OPT_SSL_CA, authority),
                                     {MYSQL_OPT_SSL_CERT, take("ssl-cert")},
                                     {MYSQL_OPT_SSL_KEY, take("ssl-key")}}) {
    if (wants != 0 && !file.empty()) mysql_optionsv(handle, option, file.c_str());
  }
  take("socket");
  if (!parameters.empty()) {
    throw sql::Failure(
        FailureKind::refused,
        "the url may have only the parameters socket, ssl-mode, ssl-ca, ssl-cert and ssl-key");
  }
  return mode != "disabled" && mode != "preferred";
}

}  // namespace

bool Failure::is_denial() const {
  return is_among(code_, {ER_TABLEACCESS_DENIED_ERROR, ER_COLUMNACCESS_DENIED_ERROR,
                          ER_DBACCESS_DENIED_ERROR, ER_SPECIFIC_ACCESS_DENIED_ERROR});
}

Connection::Call::Call(Connection& connection) : outer_(std::exchange(calling, &connection)) {}
Connection::Call::~Call() { calling = outer_; }

Connection::Connection(ServerUrl url, Duration timeout, const Cancelled& cancelled)
    : sql::Connection(timeout), url_(std::move(url)) {
  const Obedience obedience(*this, cancelled);
  connect();
  set_up_session();
  may_be_killed_ = true;
}

Connection::~Connection() {
  const Cancelled at_once = [] { return true; };
  const Obedience obedience(*this, at_once);
  const Call call(*this);
  may_be_killed_ = false;
  if (is_broken()) mariadb_cancel(handle());
  handle_.reset();
  forget_all();
}

void Connection::connect() {
  static std::once_flag initialised;
  std::call_once(initialised, [] { mysql_library_init(0, nullptr, nullptr); });
  if (url_.hosts.size() > 1)
    throw sql::Failure(FailureKind::refused,
                       "the url must have one host; list others under replicas");
  handle_.reset(mysql_init(nullptr));
  if (!handle_) throw std::bad_alloc();

  const unsigned no = 0;
  const auto handshake_seconds =
      static_cast<unsigned>(std::min<Duration::rep>(inspection_time(timeout()).count() / 1000, 60));
  const auto socket = url_.parameters.find("socket");
  const bool has_socket = socket != url_.parameters.end();
  const unsigned protocol = has_socket ? MYSQL_PROTOCOL_SOCKET : MYSQL_PROTOCOL_TCP;
  mysql_optionsv(handle(), MYSQL_SET_CHARSET_NAME, "utf8mb4");
  mysql_optionsv(handle(), MYSQL_OPT_LOCAL_INFILE, &no);
  mysql_optionsv(handle(), MYSQL_OPT_CONNECT_TIMEOUT, &handshake_seconds);
  mysql_optionsv(handle(), MYSQL_OPT_PROTOCOL, &protocol);
  mysql_optionsv(handle(), MARIADB_OPT_IO_WAIT, reinterpret_cast<void*>(&wait_for_socket));
  const bool needs_tls = configure_tls(handle(), url_.parameters);

  const ServerUrl::Host host =
      url_.hosts.empty() ? ServerUrl::Host{"localhost"} : url_.hosts.front();
  const Call call(*this);
  if (mysql_real_connect(handle(), has_socket ? nullptr : host.name.c_str(), url_.user.c_str(),
                         url_.password.c_str(), nullptr, host.port,
                         has_socket ? socket->second.c_str() : nullptr, 0) == nullptr) {
    if (was_interrupted_) throw sql::interruption();
    const unsigned code = mysql_errno(handle());
    const bool may_pass = is_among(
        code, {CR_CONNECTION_ERROR, CR_CONN_HOST_ERROR, CR_UNKNOWN_HOST, CR_SERVER_GONE_ERROR,
               CR_SERVER_LOST, ER_CON_COUNT_ERROR, ER_SERVER_SHUTDOWN});
    throw Failure(may_pass ? FailureKind::lost : FailureKind::refused, mysql_error(handle()), code);
  }
  if (needs_tls && mysql_get_ssl_cipher(handle()) == nullptr) {
    throw sql::Failure(FailureKind::refused, "ssl-mode asks for TLS, and the server has none");
  }
  // Under TLS the library would block in its reads, where nothing could cancel it.
  fcntl(mysql_get_socket(handle()), F_SETFL, O_NONBLOCK);
  is_mariadb_ = mariadb_connection(handle()) != 0;
}

void Connection::set_up_session() {
  const Duration limit = std::min<Duration>(inspection_time(timeout()), std::chrono::hours(24));
  execute("set session transaction isolation level read committed, read only");
  execute(fmt::format(
      "set names utf8mb4, autocommit = 1, time_zone = '+00:00', sql_select_limit = {}, {},"
      " sql_mode = replace(@@sql_mode, 'PAD_CHAR_TO_FULL_LENGTH', '')",
      UINT64_MAX,
      is_mariadb_
          ? fmt::format("max_statement_time = {}", std::chrono::duration<double>(limit).count())
          : fmt::format("max_execution_time = {}", limit.count())));
  const auto row =
      execute("select concat_ws(' ', @@hostname, @@port, @@server_id), current_user()").at(0);
  server_ = row[0];
  const std::size_t at = row[1].rfind('@');
  account_ = quote_with('`', row[1].substr(0, at)) + "@" + quote_with('`', row[1].substr(at + 1));

  const Call call(*this);
  if (url_.database.empty() || mysql_select_db(handle(), url_.database.c_str()) == 0) return;
  const Failure failure = failure_of(mysql_errno(handle()), mysql_error(handle()));
  if (is_broken()) throw Failure(failure);
  const std::string grant =
      fmt::format("; run: GRANT SELECT ON {}.* TO {};", quote_with('`', url_.database), account_);
  throw sql::Failure(FailureKind::refused, failure.what() + (failure.is_denial() ? grant : ""));
}

sql::Connection::Rows Connection::execute(const std::string& sql) {
  const Call call(*this);
  if (mysql_real_query(handle(), sql.data(), sql.size()) != 0) fail();
  const std::unique_ptr<MYSQL_RES, void (*)(MYSQL_RES*)> result(mysql_store_result(handle()),
                                                                mysql_free_result);
  if (!result && mysql_field_count(handle()) > 0) fail();
  Rows rows;
  for (MYSQL_ROW row = nullptr; result && (row = mysql_fetch_row(result.get())) != nullptr;) {
    const unsigned long* const lengths = mysql_fetch_lengths(result.get());
    auto& values = rows.emplace_back();
    for (unsigned i = 0; i < mysql_num_fields(result.get()); ++i) {
      values.emplace_back(row[i] == nullptr ? "" : row[i], lengths[i]);
    }
  }
  return rows;
}

std::unique_ptr<sql::Statement> Connection::prepare(const sql::Sql& sql) {
  return std::make_unique<Statement>(*this, sql);
}

void Connection::dump_binlog(const std::string& file, std::uint64_t offset) {
  // With the second, an idle server soon notices that Levee has gone.
  execute(
      "set @master_binlog_checksum = @@global.binlog_checksum, @source_binlog_checksum = "
      "@@global.binlog_checksum,"
      " @master_heartbeat_period = 1000000000, @source_heartbeat_period = 1000000000,"
      " @mariadb_slave_capability = 4");
  const Call call(*this);
  const std::unique_ptr<MARIADB_RPL, void (*)(MARIADB_RPL*)> request(mariadb_rpl_init(handle()),
                                                                     mariadb_rpl_close);
  if (!request) throw std::bad_alloc();
  // The server drops a replica when another arrives with its id.
  const unsigned id = std::random_device()() | 1U << 31U;
  mariadb_rpl_optionsv(request.get(), MARIADB_RPL_FILENAME, file.c_str(), file.size());
  mariadb_rpl_optionsv(request.get(), MARIADB_RPL_START, static_cast<unsigned long>(offset));
  mariadb_rpl_optionsv(request.get(), MARIADB_RPL_SERVER_ID, id);
  if (mariadb_rpl_open(request.get()) != 0) fail();
  may_be_killed_ = false;
}

std::string_view Connection::next_event() {
  // libmariadb's own decoding of events is not sound for all that the servers send.
  const Call call(*this);
  const unsigned long size = mysql_net_read_packet(handle());
  if (size == static_cast<unsigned long>(packet_error)) fail();
  const std::string_view packet(reinterpret_cast<const char*>(handle()->net.read_pos), size);
  if (!packet.starts_with('\0'))
    throw sql::Failure(FailureKind::lost, "the server ended the stream");
  return packet.substr(1);
}

int Connection::wait_for_socket(my_socket socket, my_bool is_read, int /*timeout*/) {
  while (calling != nullptr && !calling->is_cancelled()) {
    // A write under TLS asks to wait for a read, so a reader is sent to try again at each tick.
    if (sql::wait_briefly(socket, is_read != 0 ? POLLIN : POLLOUT) || is_read != 0) return 1;
  }
  if (calling != nullptr) {
    calling->was_interrupted_ = true;
    calling->stop();
  }
  return 0;
}

Failure Connection::failure_of(unsigned code, const char* message) {
  if (was_interrupted_) return {FailureKind::interrupted, sql::interruption().what(), code};
  const FailureKind kind = kind_of_error(code);
  if (kind == FailureKind::lost) mark_broken();
  return {kind, message, code};
}

void Connection::fail() { throw failure_of(mysql_errno(handle()), mysql_error(handle())); }

void Connection::stop() noexcept {
  if (!std::exchange(may_be_killed_, false)) return mark_broken();
  // KILL QUERY would let the rest of a pipeline run.
  stop_at_server(mysql_get_socket(handle()), [this](const Cancelled& late) {
    Connection other(url_, timeout(), late);
    other.may_be_killed_ = false;
    const Obedience obedience(other, late);
    if (other.server_ == server_)
      other.execute(fmt::format("kill connection {}", mysql_thread_id(handle())));
  });
}

}  // namespace levee::source::mysql

#include "source/sqlite/connection.hpp"

#include <chrono>
#include <new>
#include <thread>
#include <utility>

#include "source/planning.hpp"

namespace levee::source::sqlite {
namespace {

/// A few microseconds of work.
constexpr int instructions_between_checks = 1000;

Failure last_failure(sqlite3* handle) {
  if (sqlite3_extended_errcode(handle) == SQLITE_READONLY_ROLLBACK) {
    return {SQLITE_READONLY, "a writer crashed; read the database once with sqlite3 to roll back"};
  }
  if (sqlite3_extended_errcode(handle) == SQLITE_READONLY_DIRECTORY) {
    return {SQLITE_READONLY, "reading in WAL mode needs write access to the database's folder"};
  }
  return {sqlite3_errcode(handle), sqlite3_errmsg(handle)};
}

/// SQLite would bind a null pointer as NULL.
const char* data_of(std::string_view text) { return text.empty() ? "" : text.data(); }

}  // namespace

std::string quote(std::string_view name) { return quote_with('"', name); }

bool pause_unless(const Cancelled& cancelled) {
  if (cancelled()) return false;
  std::this_thread::sleep_for(std::chrono::milliseconds(1));
  return true;
}

void Statement::bind_text(int parameter, std::string_view text) {
  check(sqlite3_bind_text64(handle(), parameter, data_of(text), text.size(), nullptr, SQLITE_UTF8));
}

void Statement::bind_bytes(int parameter, std::string_view bytes) {
  check(sqlite3_bind_blob64(handle(), parameter, data_of(bytes), bytes.size(), nullptr));
}

void Statement::bind_integer(int parameter, std::int64_t value) {
  check(sqlite3_bind_int64(handle(), parameter, value));
}

void Statement::bind_real(int parameter, double value) {
  check(sqlite3_bind_double(handle(), parameter, value));
}

void Statement::bind_null(int parameter) { check(sqlite3_bind_null(handle(), parameter)); }

void Statement::run() {
  for_each_row([] {});
}

std::int64_t Statement::single_integer() {
  std::int64_t value = 0;
  for_each_row([&] { value = integer(0); });
  return value;
}

std::int64_t Statement::integer(int column) const { return sqlite3_column_int64(handle(), column); }

std::string_view Statement::bytes(int column) const {
  const void* data = type(column) == SQLITE_BLOB ? sqlite3_column_blob(handle(), column)
                                                 : sqlite3_column_text(handle(), column);
  if (data == nullptr && sqlite3_errcode(sqlite3_db_handle(handle())) == SQLITE_NOMEM) {
    throw std::bad_alloc();
  }
  return {static_cast<const char*>(data),
          static_cast<std::size_t>(sqlite3_column_bytes(handle(), column))};
}

bool Statement::step() {
  const int code = sqlite3_step(handle());
  if (code != SQLITE_ROW && code != SQLITE_DONE) check(code);
  return code == SQLITE_ROW;
}

void Statement::check(int code) const {
  if (code != SQLITE_OK) throw last_failure(sqlite3_db_handle(handle()));
}

Connection::Connection(const std::filesystem::path& path) {
  sqlite3* opened = nullptr;
  const int code =
      sqlite3_open_v2(path.c_str(), &opened, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, nullptr);
  handle_.reset(opened);
  if (code != SQLITE_OK) {
    throw Failure(code, std::generic_category().message(sqlite3_system_errno(opened)));
  }
  // Otherwise a quoted column that has been dropped turns into a string, and matches no row.
  sqlite3_db_config(opened, SQLITE_DBCONFIG_DQS_DML, 0, nullptr);
  sqlite3_progress_handler(
      opened, instructions_between_checks,
      [](void* self) -> int {
        const Cancelled* cancelled = static_cast<Connection*>(self)->cancelled_;
        return cancelled != nullptr && (*cancelled)();
      },
      this);
  sqlite3_busy_handler(
      opened,
      [](void* self, int /*tries*/) -> int {
        const Cancelled* cancelled = static_cast<Connection*>(self)->cancelled_;
        return cancelled != nullptr && pause_unless(*cancelled);
      },
      this);
}

Statement& Connection::statement(std::string_view sql) {
  auto found = statements_.find(sql);
  if (found == statements_.end()) {
    std::string_view rest = sql;
    found = statements_.emplace(sql, prepare_next(rest)).first;
  }
  return found->second;
}

Statement Connection::prepare_next(std::string_view& sql) {
  sqlite3_stmt* prepared = nullptr;
  const char* tail = nullptr;
  if (sqlite3_prepare_v2(handle(), sql.data(), static_cast<int>(sql.size()), &prepared, &tail) !=
      SQLITE_OK) {
    throw last_failure(handle());
  }
  sql.remove_prefix(static_cast<std::size_t>(tail - sql.data()));
  return Statement(prepared);
}

void Connection::require_select(std::string_view sql) {
  const auto refusal = [] { return Failure(SQLITE_ERROR, "it must be a single SELECT statement"); };
  if (sql.empty() || sql.find('\0') != std::string_view::npos) throw refusal();

  // Some pragmas act while they are compiled, so only the authorizer is in time to stop them.
  // A statement's first request names its kind; later ones may come from virtual tables.
  bool selecting = false;
  const auto authorize = [](void* state, int action, auto... /*names*/) {
    bool& is_select = *static_cast<bool*>(state);
    is_select = is_select || action == SQLITE_SELECT;
    return is_select ? SQLITE_OK : SQLITE_DENY;
  };
  sqlite3_set_authorizer(handle(), authorize, &selecting);
  const auto remove = [](sqlite3* from) { sqlite3_set_authorizer(from, nullptr, nullptr); };
  const std::unique_ptr<sqlite3, decltype(remove)> removal(handle(), remove);

  try {
    const Statement first = prepare_next(sql);
    if (!std::exchange(selecting, false) || sqlite3_stmt_readonly(first.handle()) == 0 ||
        sqlite3_stmt_isexplain(first.handle()) != 0) {
      throw refusal();
    }
    if (prepare_next(sql).handle() != nullptr) throw refusal();
  } catch (const Failure& failure) {
    if (failure.code() == SQLITE_AUTH) throw refusal();
    throw;
  }
}

// The file is reached through SQLite's own descriptor, because closing another one would drop every
// POSIX lock that this process holds on it.
sqlite3_file& Connection::file() const {
  sqlite3_file* file = nullptr;
  sqlite3_file_control(handle(), "main", SQLITE_FCNTL_FILE_POINTER, static_cast<void*>(&file));
  return *file;
}

Connection::Header Connection::header() const {
  Header header{};
  const int code = file().pMethods->xRead(&file(), header.data(), sizeof header, 0);
  if (code != SQLITE_OK && code != SQLITE_IOERR_SHORT_READ) {
    throw Failure(SQLITE_IOERR, sqlite3_errstr(code));
  }
  return header;
}

bool Connection::has_writer() const {
  int reserved = 0;
  file().pMethods->xCheckReservedLock(&file(), &reserved);
  return reserved != 0;
}

std::filesystem::path Connection::wal_path() const {
  return sqlite3_filename_wal(sqlite3_db_filename(handle(), "main"));
}

}  // namespace levee::source::sqlite

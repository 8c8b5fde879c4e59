#pragma once

#include <sqlite3.h>

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

#include "source/database.hpp"

namespace levee::source::sqlite {

class Failure : public std::runtime_error {
 public:
  Failure(int code, const std::string& message) : std::runtime_error(message), code_(code) {}

  /// SQLite's primary result code.
  [[nodiscard]] int code() const { return code_; }

 private:
  int code_;
};

/// `name` as an SQL identifier.
std::string quote(std::string_view name);

/// Pauses before another try at something locked. False, at once, if the caller has given up.
bool pause_unless(const Cancelled& cancelled);

/// A prepared statement. Parameters count from 1 and columns from 0. Failures are thrown.
class Statement {
 public:
  explicit Statement(sqlite3_stmt* handle) : handle_(handle) {}

  // Text and bytes are not copied: they must last until the rows have been read.
  void bind_text(int parameter, std::string_view text);
  void bind_bytes(int parameter, std::string_view bytes);
  void bind_integer(int parameter, std::int64_t value);
  void bind_real(int parameter, double value);
  void bind_null(int parameter);

  /// Runs the statement, calling `on_row()` at each row. It holds no lock afterwards.
  template <class OnRow>
  void for_each_row(OnRow on_row) {
    const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> reset(handle(), sqlite3_reset);
    while (step()) on_row();
  }
  void run();
  /// Runs a statement that yields one integer.
  std::int64_t single_integer();

  [[nodiscard]] int type(int column) const { return sqlite3_column_type(handle(), column); }
  [[nodiscard]] std::int64_t integer(int column) const;
  [[nodiscard]] double real(int column) const { return sqlite3_column_double(handle(), column); }
  /// A blob's bytes, or any other value as UTF-8 text.
  [[nodiscard]] std::string_view bytes(int column) const;

  [[nodiscard]] sqlite3_stmt* handle() const { return handle_.get(); }

 private:
  struct Finalize {
    void operator()(sqlite3_stmt* handle) const { sqlite3_finalize(handle); }
  };

  bool step();
  void check(int code) const;

  std::unique_ptr<sqlite3_stmt, Finalize> handle_;
};

/// A read-only connection, for one thread at a time. Opening it takes no lock.
class Connection {
 public:
  using Header = std::array<unsigned char, 100>;

  explicit Connection(const std::filesystem::path& path);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() = default;

  /// Statements run, and wait for locks, until `cancelled` says to stop. With null they run to the
  /// end and do not wait.
  void obey(const Cancelled* cancelled) { cancelled_ = cancelled; }

  /// Prepared on first use, and kept until `forget_statements`.
  Statement& statement(std::string_view sql);
  Statement prepare(std::string_view sql) { return prepare_next(sql); }
  void forget_statements() { statements_.clear(); }

  /// Throws unless `sql` is exactly one SELECT. Anything else is refused before it has an effect.
  void require_select(std::string_view sql);

  /// The file's header as it is now, read without a lock. Zeros where the file is too short.
  [[nodiscard]] Header header() const;
  /// Whether someone has begun to write through a rollback journal. Takes no lock.
  [[nodiscard]] bool has_writer() const;
  [[nodiscard]] std::filesystem::path wal_path() const;

  [[nodiscard]] sqlite3* handle() const { return handle_.get(); }

 private:
  /// Prepares the first statement of `sql` and removes it from `sql`.
  Statement prepare_next(std::string_view& sql);
  [[nodiscard]] sqlite3_file& file() const;

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_{nullptr, sqlite3_close};
  std::map<std::string, Statement, std::less<>> statements_;
  const Cancelled* cancelled_ = nullptr;
};

/// Whether a header is that of a database in write-ahead-log mode.
inline bool is_wal(const Connection::Header& header) { return header[19] == 2; }

}  // namespace levee::source::sqlite

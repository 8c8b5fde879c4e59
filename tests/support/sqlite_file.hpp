#pragma once

#include <sqlite3.h>

#include <filesystem>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>

namespace levee::test {

/// The app's side of a SQLite database: a writer that creates the file and waits for locks.
class SqliteFile {
 public:
  explicit SqliteFile(std::filesystem::path path) : path_(std::move(path)) {
    sqlite3* handle = nullptr;
    const int code = sqlite3_open(path_.c_str(), &handle);
    handle_.reset(handle);
    check(code);
    sqlite3_busy_timeout(handle, 30'000);
    execute("pragma synchronous = off");
  }

  /// Runs any number of statements. Throws if one fails.
  void execute(const std::string& sql) {
    check(sqlite3_exec(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr));
  }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::string url() const { return "sqlite:" + path_.string(); }

 private:
  void check(int code) const {
    if (code != SQLITE_OK) throw std::runtime_error(sqlite3_errmsg(handle_.get()));
  }

  std::filesystem::path path_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_{nullptr, sqlite3_close};
};

}  // namespace levee::test

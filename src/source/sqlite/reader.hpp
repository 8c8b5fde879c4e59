#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>

#include "source/sqlite/connection.hpp"
#include "source/sqlite/file_stamp.hpp"

namespace levee::source::sqlite {

/// A connection that follows a path when the file there is replaced. For one thread at a time.
///
/// POSIX locks and the WAL index belong to the whole process, so the readers of one path act
/// together: all close the old file before any opens the new one.
class Reader {
 public:
  enum class Reads : std::uint8_t {
    rows,    ///< Gives way to writers, and never trusts cached pages of a file that was touched.
    status,  ///< Keeps its connection for as long as the file is the same one.
  };

  /// One use of the connection.
  class Visit {
   public:
    /// Throws Failure if the file is out of reach, or if `cancelled` ends a wait.
    Visit(Reader& reader, const Cancelled& cancelled);
    Visit(const Visit&) = delete;
    Visit& operator=(const Visit&) = delete;
    ~Visit() { reader_.leave(); }

    [[nodiscard]] Connection& connection() const { return *reader_.connection_; }
    /// The file just before the visit.
    [[nodiscard]] const FileStamp& stamp() const { return stamp_; }

   private:
    Reader& reader_;
    FileStamp stamp_;
  };

  Reader(const std::filesystem::path& path, Reads reads);
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader();

  /// How many connections it has opened. What was learned from one does not hold for the next.
  [[nodiscard]] std::uint64_t openings() const { return openings_; }

  /// Has every reader of the path start afresh, as after a replacement.
  void reopen_all();

 private:
  struct Group;

  std::optional<FileStamp> try_enter();
  void connect(const FileStamp& stamp);
  void leave();

  std::shared_ptr<Group> group_;
  Reads reads_;
  std::unique_ptr<Connection> connection_;  // between visits, guarded by the group's mutex
  std::optional<FileStamp> pages_valid_for_;
  std::uint64_t openings_ = 0;
};

}  // namespace levee::source::sqlite

#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include "follow/feed.hpp"
#include "source/sqlite/reader.hpp"

namespace levee::follow {

/// Notices commits to a SQLite file, and its replacement, without ever making a writer wait.
///
/// In WAL mode readers block no writer, so the feed asks for `data_version`.
///
/// With a rollback journal even that would take a lock, and fail a writer that has no busy timeout.
/// There the feed only reads the header, whose change counter each commit moves. A writer touches
/// the file only under its exclusive lock and keeps that lock until it has finished, so a change
/// seen early is harmless: any fetch after the news waits for the outcome. The same goes for a
/// writer in exclusive locking mode, which moves the counter once however often it commits.
class SqliteFeed final : public Feed {
 public:
  SqliteFeed(const std::filesystem::path& path, const Clock* clock)
      : reader_(path, source::sqlite::Reader::Reads::status), clock_(clock) {}

  /// All watches change together, so a new one need only wait for the next look.
  void watch(Watch /*watch*/, Duration /*max_staleness*/) override { should_rest_ = false; }
  News poll() noexcept override;

 private:
  struct Observation {
    bool operator==(const Observation&) const = default;

    source::sqlite::FileStamp file;
    source::sqlite::Connection::Header header;
    std::uint64_t opening;  // data_version compares only within one connection
    std::int64_t data_version;
  };

  Observation observe();

  source::sqlite::Reader reader_;
  const Clock* clock_;
  bool should_rest_ = false;
  std::optional<Observation> last_;
};

}  // namespace levee::follow

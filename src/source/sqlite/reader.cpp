#include "source/sqlite/reader.hpp"

#include <map>
#include <mutex>
#include <set>
#include <system_error>
#include <utility>

#include <fmt/format.h>

namespace levee::source::sqlite {

/// This process's readers of one path.
struct Reader::Group {
  static std::shared_ptr<Group> at(const std::filesystem::path& path) {
    static std::mutex registry_mutex;
    static std::map<std::filesystem::path, std::weak_ptr<Group>> registry;
    const std::scoped_lock lock(registry_mutex);
    std::erase_if(registry, [](const auto& entry) { return entry.second.expired(); });
    std::shared_ptr<Group> group = registry[path].lock();
    if (!group) {
      registry[path] = group = std::make_shared<Group>();
      group->path = path;
    }
    return group;
  }

  /// Requires the mutex, and no visit in progress.
  void move_to(const FileStamp& next) {
    // While Levee has a database open, its writers leave their log behind when they close. SQLite
    // would lay that log over whichever file takes the database's place.
    if (const FileStamp log = FileStamp::of(wal_path);
        !next.same_file(file) && log.same_file(wal) && log.size > 0 &&
        (!next.exists() || log.touched <= next.touched)) {
      orphaned_wal = log;
    }
    for (Reader* reader : readers) reader->connection_.reset();
    file = next;
    wal = {};
    must_reopen = false;
  }

  std::filesystem::path path;
  std::mutex mutex;
  std::set<Reader*> readers;
  std::size_t visits = 0;
  bool must_reopen = false;
  FileStamp file;
  std::filesystem::path wal_path;
  FileStamp wal;
  std::optional<FileStamp> orphaned_wal;
};

Reader::Visit::Visit(Reader& reader, const Cancelled& cancelled) : reader_(reader) {
  std::optional<FileStamp> entered;
  while (!(entered = reader.try_enter())) {
    if (!pause_unless(cancelled)) throw Failure(SQLITE_BUSY, "database is locked");
  }
  stamp_ = *entered;
  try {
    reader.connect(stamp_);
  } catch (...) {
    reader.leave();
    throw;
  }
}

// An absolute path also keeps SQLite from reading it as `:memory:` or a `file:` URI.
Reader::Reader(const std::filesystem::path& path, Reads reads)
    : group_(Group::at(std::filesystem::absolute(path))), reads_(reads) {
  const std::scoped_lock lock(group_->mutex);
  group_->readers.insert(this);
}

Reader::~Reader() {
  const std::scoped_lock lock(group_->mutex);
  group_->readers.erase(this);
  connection_.reset();
}

void Reader::reopen_all() {
  const std::scoped_lock lock(group_->mutex);
  group_->must_reopen = true;
}

std::optional<FileStamp> Reader::try_enter() {
  Group& group = *group_;
  const std::scoped_lock lock(group.mutex);
  const FileStamp stamp = FileStamp::of(group.path);
  if (group.must_reopen || !stamp.same_file(group.file)) {
    if (group.visits > 0) return std::nullopt;
    group.move_to(stamp);
  }
  if (!stamp.exists()) throw Failure(SQLITE_CANTOPEN, std::generic_category().message(stamp.error));
  if (group.orphaned_wal && *group.orphaned_wal == FileStamp::of(group.wal_path)) {
    throw Failure(SQLITE_CANTOPEN,
                  fmt::format("the database was replaced, but {} is still the old one's log",
                              group.wal_path.string()));
  }
  // SQLite lets a connection join the read lock that its process holds without looking for a
  // waiting writer, so reads that kept overlapping would shut writers out for good.
  if (reads_ == Reads::rows && group.visits > 0 && connection_ && connection_->has_writer()) {
    return std::nullopt;
  }
  ++group.visits;
  return stamp;
}

void Reader::connect(const FileStamp& stamp) {
  // SQLite judges its cached pages by the header, which a file copied over this one may share.
  if (connection_ && (reads_ == Reads::status || pages_valid_for_ == stamp)) return;
  pages_valid_for_.reset();
  const bool recent = stamp.is_recent();
  connection_ = std::make_unique<Connection>(group_->path);
  ++openings_;
  if (!recent) pages_valid_for_ = stamp;
}

void Reader::leave() {
  Group& group = *group_;
  const std::scoped_lock lock(group.mutex);
  --group.visits;
  if (connection_ && !group.wal.exists()) {
    group.wal_path = connection_->wal_path();
    group.wal = FileStamp::of(group.wal_path);
  }
}

}  // namespace levee::source::sqlite

#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <utility>

#include "source/idlers.hpp"
#include "source/sqlite/plan.hpp"
#include "source/sqlite/reader.hpp"

namespace levee::source::sqlite {

/// Connections to one database: as many as have been in use at once. Any thread may use it.
class Pool {
 public:
  /// One read transaction.
  struct Snapshot {
    Connection& connection;
    /// Plans by the number of their query. They are dropped when the schema changes.
    std::map<std::size_t, Plan>& plans;
  };

  explicit Pool(std::filesystem::path path) : path_(std::move(path)) {}

  /// Calls `work` in a transaction that sees every earlier commit. Holds no lock afterwards.
  /// If `work` finds the file corrupt it is called once more, on a fresh connection.
  void read(const Cancelled& cancelled, const std::function<void(Snapshot&)>& work);

  void keep(std::size_t count) { idle_.keep(count); }

 private:
  struct Session {
    explicit Session(const std::filesystem::path& path) : reader(path, Reader::Reads::rows) {}

    void read(const Cancelled& cancelled, const std::function<void(Snapshot&)>& work);

    Reader reader;
    std::map<std::size_t, Plan> plans;
    /// The opening and the schema version that the plans were made under.
    std::pair<std::uint64_t, std::int64_t> planned_for;
  };

  std::filesystem::path path_;
  Idlers<Session> idle_;
};

}  // namespace levee::source::sqlite

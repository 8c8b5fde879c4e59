#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <levee/error.hpp>

#include "source/database.hpp"
#include "support/sqlite_file.hpp"
#include "support/temp_dir.hpp"

namespace levee::source {

inline bool never() { return false; }

/// An answer as one string: its JSON, "absent", or "failed: " and the reason.
inline std::string shown(const Fetched& fetched) {
  if (fetched.status == Fetched::Status::absent) return "absent";
  if (fetched.status == Fetched::Status::failed) return "failed: " + fetched.text;
  return fetched.cacheable ? fetched.text : "uncacheable " + fetched.text;
}

/// What a lone fetch of `parts` gives.
inline std::string get(Query& query, const key::Parts& parts) {
  try {
    return shown(query.fetch({&parts, 1}, never).at(0));
  } catch (const std::exception& error) {
    return std::string("failed: ") + error.what();
  }
}

class SqliteTest : public testing::Test {
 protected:
  void execute(const std::string& sql) { writer->execute(sql); }

  Database& database() {
    if (!database_) database_ = open({.url = "sqlite:" + path.string()});
    return *database_;
  }

  std::unique_ptr<Query> prepare(const CacheOptions& cache) {
    return database().prepare(cache, key::Pattern(cache.key));
  }

  /// The setting at fault and the message.
  std::string refusal(const CacheOptions& cache) {
    try {
      prepare(cache);
    } catch (const OptionError& error) {
      return error.setting().at(0) + ": " + error.what();
    }
    return "accepted";
  }

  test::TempDir folder;
  std::filesystem::path path = folder.path() / "shop.db";
  std::optional<test::SqliteFile> writer{path};

 private:
  std::unique_ptr<Database> database_;
};

}  // namespace levee::source

#include <filesystem>
#include <optional>
#include <string>
#include <thread>

#include <gtest/gtest.h>

#include "follow/sqlite_feed.hpp"
#include "source/database.hpp"
#include "support/process.hpp"
#include "support/sqlite_file.hpp"
#include "support/temp_dir.hpp"

namespace levee::follow {
namespace {

namespace fs = std::filesystem;

enum class Verdict : std::uint8_t { unchanged, changed, unknown };
using enum Verdict;

/// Polls without the pause between polls.
Verdict look(Feed& feed) {
  feed.watch({}, Duration(1000));
  const News news = feed.poll();
  return news.is_everything ? changed : news.complete_as_of ? unchanged : unknown;
}

std::unique_ptr<Feed> feed_of(const fs::path& path) {
  return std::make_unique<follow::SqliteFeed>(path, nullptr);
}

class SqliteFeed : public testing::TestWithParam<std::string> {
 protected:
  SqliteFeed() { fill(*writer); }

  void SetUp() override {
    ASSERT_EQ(look(*feed), changed);
    ASSERT_EQ(look(*feed), unchanged);
  }

  static void fill(test::SqliteFile& file) {
    file.execute("pragma journal_mode = " + GetParam() +
                 "; create table t (v); insert into t values (0); pragma wal_checkpoint(truncate)");
  }

  fs::path other_file() {
    test::SqliteFile other(folder.path() / "other.db");
    fill(other);
    other.execute("create table padding (v)");
    return other.path();
  }

  void expect_one_change() {
    EXPECT_EQ(look(*feed), changed);
    EXPECT_EQ(look(*feed), unchanged);
  }

  test::TempDir folder;
  fs::path path = folder.path() / "shop.db";
  std::optional<test::SqliteFile> writer{path};
  SourceOptions options{.url = writer->url()};
  std::unique_ptr<Feed> feed = feed_of(path);
};

INSTANTIATE_TEST_SUITE_P(Journal, SqliteFeed,
                         testing::Values("delete", "truncate", "persist", "memory", "off", "wal"),
                         [](const auto& mode) { return mode.param; });

TEST_P(SqliteFeed, ReportsEachCommitOnce) {
  for (const char* sql :
       {"update t set v = 1", "update t set v = 2", "create table u (v)", "vacuum"}) {
    SCOPED_TRACE(sql);
    writer->execute(sql);
    expect_one_change();
  }
}

TEST_P(SqliteFeed, ReadsAndOpenTransactionsAreNoNews) {
  source::open(options)->tables();
  writer->execute("select * from t; begin immediate; update t set v = 1");
  EXPECT_EQ(look(*feed), unchanged);
  writer->execute("commit");
  expect_one_change();
}

TEST_P(SqliteFeed, FollowsASwitchToWal) {
  writer->execute("pragma journal_mode = wal; update t set v = 1");
  expect_one_change();
  writer->execute("update t set v = 2");
  expect_one_change();
}

TEST_P(SqliteFeed, FollowsAFileRenamedOverIt) {
  writer.reset();
  fs::rename(other_file(), path);
  expect_one_change();
  writer.emplace(path).execute("update t set v = 1");
  expect_one_change();
}

TEST_P(SqliteFeed, NoticesAFileCopiedOverIt) {
  writer.reset();
  fs::copy_file(other_file(), path, fs::copy_options::overwrite_existing);
  EXPECT_EQ(look(*feed), changed);
}

TEST_P(SqliteFeed, AMissingFileProvesNothing) {
  writer.reset();
  fs::remove(path);
  EXPECT_EQ(look(*feed), unknown);
  fill(writer.emplace(path));
  expect_one_change();
}

TEST_P(SqliteFeed, PollingNeverFailsAWriterWithNoBusyTimeout) {
  std::string script = "pragma synchronous = off;";
  for (int i = 0; i < 500; ++i) script += "update t set v = v + 1;";
  const std::jthread poller([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) look(*feed);
  });
  test::Process shell(
      {"sqlite3", "-init", "/dev/null", "-batch", path, script + "select v from t"});
  EXPECT_EQ(shell.wait(), 0);
  EXPECT_EQ(shell.output(), "500\n");
}

TEST(ExclusiveLocking, NothingCanBeReadBetweenTheFirstCommitAndTheUnlock) {
  const test::TempDir folder;
  test::SqliteFile writer(folder.path() / "shop.db");
  writer.execute("create table t (v); insert into t values (0)");
  const SourceOptions options{.url = writer.url()};
  const auto database = source::open(options);
  const auto query = database->prepare({.table = "t"}, key::Pattern("t"));
  const auto read = [&] {
    return query->fetch(std::vector<key::Parts>(1), [] { return true; }).at(0).text;
  };
  const auto feed = feed_of(writer.path());
  ASSERT_EQ(look(*feed), changed);

  writer.execute("pragma locking_mode = exclusive; update t set v = 1");
  EXPECT_EQ(look(*feed), changed);
  EXPECT_THROW(read(), std::runtime_error);
  writer.execute("update t set v = 2; pragma locking_mode = normal; select * from t");
  EXPECT_EQ(read(), R"({"v":2})");
}

TEST(ExclusiveLocking, InWalModeProvesNothing) {
  const test::TempDir folder;
  std::optional<test::SqliteFile> writer(folder.path() / "shop.db");
  writer->execute("pragma locking_mode = exclusive; pragma journal_mode = wal; create table t (v)");
  const auto feed = feed_of(writer->path());
  EXPECT_EQ(look(*feed), unknown);
  writer.reset();
  EXPECT_EQ(look(*feed), changed);
}

}  // namespace
}  // namespace levee::follow

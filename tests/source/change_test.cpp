#include <atomic>
#include <thread>

#include "source/fixture.hpp"
#include "source/sqlite/reader.hpp"
#include "support/process.hpp"

namespace levee::source {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::StartsWith;

/// What happens to a database under a running query, in each journal mode.
class Change : public SqliteTest, public testing::WithParamInterface<std::string> {
 protected:
  Change() {
    fill(*writer, "old");
    query = prepare({.key = "t:{id}", .table = "t"});
    // As the feed does, this keeps the WAL index alive while the query's connections come and go.
    sqlite::Reader::Visit(bystander, never).connection().statement("pragma data_version").run();
  }

  void SetUp() override { ASSERT_EQ(get(*query, {"1"}), R"({"id":1,"v":"old"})"); }

  /// Files filled alike have the same header, so SQLite itself cannot tell them apart.
  static void fill(test::SqliteFile& file, const std::string& value) {
    file.execute("pragma journal_mode = " + GetParam() +
                 "; create table t (id int primary key, v);" + "insert into t values (1, '" +
                 value + "')");
  }

  fs::path other_file() {
    test::SqliteFile other(folder.path() / "other.db");
    fill(other, "new");
    return other.path();
  }

  void close_writer() {
    execute("pragma wal_checkpoint(truncate)");
    writer.reset();
  }

  sqlite::Reader bystander{path, sqlite::Reader::Reads::status};
  std::unique_ptr<Query> query;
  const std::string new_row = R"({"id":1,"v":"new"})";
};

INSTANTIATE_TEST_SUITE_P(Journal, Change, testing::Values("delete", "wal"),
                         [](const auto& mode) { return mode.param; });

TEST_P(Change, ACommitIsSeenAndNoLockOutlivesAFetch) {
  execute("pragma busy_timeout = 0; update t set v = 'new'");
  EXPECT_EQ(get(*query, {"1"}), new_row);
}

TEST_P(Change, ColumnsFollowTheSchema) {
  execute("alter table t add column flag boolean default 1; alter table t drop column v");
  EXPECT_EQ(get(*query, {"1"}), R"({"id":1,"flag":true})");
}

TEST_P(Change, ALostKeyColumnOrTableIsAnErrorUntilItIsBack) {
  const auto quoted = prepare({.key = "{id:int}", .query = R"(select v from t where "id" = :id)"});
  execute("alter table t rename column id to number");
  EXPECT_THAT(get(*query, {"1"}), StartsWith("failed: table 't' has no column 'id'"));
  EXPECT_THAT(get(*quoted, {"1"}), StartsWith("failed: no such column"));
  execute("drop table t");
  EXPECT_THAT(get(*query, {"1"}), StartsWith("failed: the database has no table"));
  fill(*writer, "new");
  EXPECT_EQ(get(*query, {"1"}), new_row);
}

TEST_P(Change, AKeyColumnOfAnotherTypeIsAnError) {
  execute("drop table t; create table t (id text primary key); insert into t values ('01')");
  EXPECT_THAT(get(*query, {"1"}), HasSubstr("changed type"));
}

TEST_P(Change, AFileRenamedOverItIsRead) {
  close_writer();
  fs::rename(other_file(), path);
  EXPECT_EQ(get(*query, {"1"}), new_row);
}

TEST_P(Change, AFileCopiedOverItIsRead) {
  close_writer();
  fs::copy_file(other_file(), path, fs::copy_options::overwrite_existing);
  EXPECT_EQ(get(*query, {"1"}), new_row);
}

TEST_P(Change, ALargerFileCopiedOverItIsRead) {
  close_writer();
  const fs::path larger = other_file();
  test::SqliteFile(larger).execute("insert into t values (2, zeroblob(100000))");
  fs::copy_file(larger, path, fs::copy_options::overwrite_existing);
  EXPECT_EQ(get(*query, {"1"}), new_row);
}

TEST_P(Change, ADeletedFileIsAnErrorUntilItIsRecreated) {
  writer.reset();
  fs::remove(path);
  EXPECT_THAT(get(*query, {"1"}), StartsWith("failed: No such file"));
  fill(writer.emplace(path), "new");
  EXPECT_EQ(get(*query, {"1"}), new_row);
}

TEST_P(Change, AnEndlessQueryCanBeCancelled) {
  const auto endless =
      prepare({.key = "n",
               .query = "with n as (select 1 union all select * from n) select count(*) from n"});
  const std::vector<key::Parts> keys(1);
  int checks = 0;
  EXPECT_THROW(endless->fetch(keys, [&] { return ++checks > 10; }), std::runtime_error);
  execute("pragma busy_timeout = 0; update t set v = 'new'");
  EXPECT_EQ(get(*query, {"1"}), new_row);
}

TEST_P(Change, BusyReadersSeeWholeCommitsInOrderAndLetTheWriterIn) {
  constexpr int commits = 20;
  execute("update t set v = 0");
  const auto counter = prepare({.key = "t:{id}", .table = "t", .columns = {"v"}});
  const std::vector<key::Parts> keys(2000, {"1"});
  std::atomic<int> committed = 0;
  std::vector<std::jthread> readers(8);
  for (std::jthread& reader : readers) {
    reader = std::jthread([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        const int at_least = committed;
        const std::vector<Fetched> answers = counter->fetch(keys, never);
        ASSERT_EQ(answers.front().text, answers.back().text);
        ASSERT_GE(std::stoi(answers.front().text.substr(5)), at_least);
      }
    });
  }
  // Only a writer in another process can be shut out by reads that overlap.
  for (; committed < commits; ++committed) {
    test::Process shell({"sqlite3", "-init", "/dev/null", "-cmd", ".timeout 30000", path,
                         "pragma synchronous = off; update t set v = v + 1"});
    ASSERT_EQ(shell.wait(), 0) << shell.output();
  }
  EXPECT_EQ(get(*counter, {"1"}), R"({"v":20})");
}

using Locks = SqliteTest;

TEST_F(Locks, AFetchWaitsForAWriterUntilItIsCancelled) {
  execute("create table t (id integer primary key)");
  const auto query = prepare({.key = "t:{id}", .table = "t"});
  const std::vector<key::Parts> keys{{"1"}};
  execute("begin exclusive; insert into t values (1)");
  EXPECT_THAT([&] { query->fetch(keys, [] { return true; }); },
              testing::ThrowsMessage<std::runtime_error>(HasSubstr("locked")));

  int checks = 0;
  const Cancelled commit_meanwhile = [&] {
    if (++checks == 3) execute("commit");
    return false;
  };
  EXPECT_EQ(shown(query->fetch(keys, commit_meanwhile).at(0)), R"({"id":1})");
}

using Wal = SqliteTest;

TEST_F(Wal, AnOldLogIsNotLaidOverANewFile) {
  execute("pragma journal_mode = wal; create table t (id integer primary key, v)");
  const auto query = prepare({.key = "t:{id}", .table = "t", .columns = {"v"}});
  execute("insert into t values (1, 'new'); vacuum into '" + path.string() + ".next';" +
          "update t set v = 'old'");
  writer.reset();
  fs::rename(path.string() + ".next", path);
  EXPECT_THAT(get(*query, {"1"}), HasSubstr("shop.db-wal is still the old one's log"));
  fs::remove(path.string() + "-wal");
  EXPECT_EQ(get(*query, {"1"}), R"({"v":"new"})");
}

}  // namespace
}  // namespace levee::source
